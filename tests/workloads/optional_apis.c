// Looks for OpenCL and Level Zero as apps that can do without them do, and prints what it finds. It may also
// be built as a plug-in.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <stdio.h>

int zeInit(unsigned flags) __attribute__((weak));
int clFinish(void* queue) __attribute__((weak));
void* clCreateKernel(void* program, const char* name, int* status) __attribute__((weak));

static void look_up(const char* name) {
  const char* earlier_error = dlerror();
  const void* function = dlsym(RTLD_DEFAULT, name);
  printf("%s: found %d, error before %d, error after %d\n", name, function != NULL, earlier_error != NULL,
         dlerror() != NULL);
}

// As a plug-in: whether each API works.
void try_apis(void) {
  int status = 0;
  printf("Level Zero works: %d\n", zeInit != NULL && zeInit(0) == 0);
  printf("OpenCL works: %d\n", clFinish != NULL && clFinish(NULL) == 0);
  printf("A kernel: %d\n",
         clCreateKernel != NULL && (clCreateKernel(NULL, "", &status) != NULL || status == 0));
}

int main(int argc, char** argv) {
  look_up("zeInit");
  look_up("zeInitDrivers");
  look_up("clBuildProgram");
  printf("weak: %d %d %d\n", zeInit != NULL, clFinish != NULL, clCreateKernel != NULL);
  if (argc > 1) ((void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "try_apis"))();
  return 0;
}
