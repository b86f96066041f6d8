// An OpenCL runtime whose compiler crashes, or with -DFAILS fails, when asked for line tables. The rest is
// PoCL's.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

static cl_icd_dispatch real;

static cl_int build(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                    void (*notify)(cl_program, void*), void* data) {
  if (options == NULL || strstr(options, "-g") == NULL)
    return real.clBuildProgram(program, count, devices, options, notify, data);
#ifndef FAILS
  __builtin_trap();
#endif
  return CL_BUILD_PROGRAM_FAILURE;
}

static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void* value,
                            size_t* size) {
  const cl_int status = real.clGetPlatformInfo(platform, name, room, value, size);
  if (status == CL_SUCCESS && name == CL_PLATFORM_NAME && value != NULL) *(char*)value = 'F';
  return status;
}

void* clGetExtensionFunctionAddress(const char* name) {
  void* (*find)(const char*) = dlsym(dlopen("libpocl.so.2", RTLD_NOW), "clGetExtensionFunctionAddress");
  if (real.clBuildProgram == NULL) {
    cl_platform_id platform;
    ((clIcdGetPlatformIDsKHR_fn)find("clIcdGetPlatformIDsKHR"))(1, &platform, NULL);
    cl_icd_dispatch* table = *(cl_icd_dispatch**)platform;
    mprotect((char*)table - (uintptr_t)table % 4096, (uintptr_t)table % 4096 + sizeof *table,
             PROT_READ | PROT_WRITE);
    real = *table;
    table->clBuildProgram = build;
    table->clGetPlatformInfo = platform_info;
  }
  return find(name);
}
