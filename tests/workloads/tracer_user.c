// Loads the tracer as Intel's JIT stub does, and prints glibc's version and whether the tracer has reached
// its agent.
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  const char* path = getenv("INTEL_JIT_PROFILER64");
  void* tracer = dlopen(path, RTLD_NOW);
  if (tracer == NULL) {
    puts(dlerror());
    return 1;
  }
  int (*initialize)(void) = (int (*)(void))dlsym(tracer, "Initialize");
  printf("glibc %s, tracing %d\n", gnu_get_libc_version(), initialize());
  return 0;
}
