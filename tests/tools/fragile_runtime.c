// An OpenCL runtime whose compiler crashes when asked for line tables. With -DFAILS it fails. With -DHANGS it
// starts a helper, both add their ids to the file "hung" in the working directory, and both wait for ever.
// The rest is PoCL's.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static cl_icd_dispatch real;

static int wants_lines(const char* options) { return options != NULL && strstr(options, "-g") != NULL; }

static cl_int misbehave(void) {
#if defined(HANGS)
  fork();
  FILE* ids = fopen("hung", "a");
  (void)fprintf(ids, "%d\n", getpid());
  (void)fclose(ids);
  for (;;) pause();
#elif !defined(FAILS)
  __builtin_trap();
#endif
  return CL_BUILD_PROGRAM_FAILURE;
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                    void (*notify)(cl_program, void*), void* data) {
  if (wants_lines(options)) return misbehave();
  return real.clBuildProgram(program, count, devices, options, notify, data);
}

static cl_int compile(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      cl_uint header_count, const cl_program* headers, const char** header_names,
                      void (*notify)(cl_program, void*), void* data) {
  if (wants_lines(options)) return misbehave();
  return real.clCompileProgram(program, count, devices, options, header_count, headers, header_names, notify,
                               data);
}

// Under its own name, a PoCL before 4.0 would not be asked for line tables at all.
static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void* value,
                            size_t* size) {
  const cl_int status = real.clGetPlatformInfo(platform, name, room, value, size);
  if (status == CL_SUCCESS && name == CL_PLATFORM_NAME && value != NULL) *(char*)value = 'F';
  return status;
}

// Every OpenCL object starts with a pointer to its runtime's table of functions, which is read-only.
static void patch_table_of(cl_platform_id platform) {
  cl_icd_dispatch* table = *(cl_icd_dispatch**)platform;
  const size_t offset_in_page = (uintptr_t)table % getpagesize();
  mprotect((char*)table - offset_in_page, offset_in_page + sizeof *table, PROT_READ | PROT_WRITE);

  real = *table;
  table->clBuildProgram = build;
  table->clCompileProgram = compile;
  table->clGetPlatformInfo = platform_info;
}

// The one function that a loader looks up in a runtime.
void* clGetExtensionFunctionAddress(const char* name) {
  void* pocl = dlopen("libpocl.so.2", RTLD_NOW);
  void* (*find)(const char*) = dlsym(pocl, "clGetExtensionFunctionAddress");

  const int is_patched = real.clBuildProgram != NULL;
  if (!is_patched) {
    const clIcdGetPlatformIDsKHR_fn get_platforms = (clIcdGetPlatformIDsKHR_fn)find("clIcdGetPlatformIDsKHR");
    cl_platform_id platform;
    get_platforms(1, &platform, NULL);
    patch_table_of(platform);
  }
  return find(name);
}
