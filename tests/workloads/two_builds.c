// Compiles one OpenCL program with a header and builds another, and prints both statuses.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>

static cl_program program_of(cl_context context, const char* source) {
  return clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_program header = program_of(context, "#define ANSWER 42\n");
  const char* header_name = "answer.h";
  cl_program first =
      program_of(context, "#include \"answer.h\"\nkernel void f(global int* x) { *x = ANSWER; }");
  printf("compiled: %d\n", clCompileProgram(first, 1, &device, "", 1, &header, &header_name, NULL, NULL));
  printf("built: %d\n",
         clBuildProgram(program_of(context, "kernel void g() {}"), 1, &device, "", NULL, NULL));
  return 0;
}
