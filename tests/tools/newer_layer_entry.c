// An OpenCL layer that starts and ends the one in WRAPPED_LAYER as Khronos's loader does since May 2026,
// which no distribution has yet. It aborts if that layer lacks either function.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <stdlib.h>

static void* function_of_wrapped_layer(const char* name) {
  void* layer = dlopen(getenv("WRAPPED_LAYER"), RTLD_NOW);
  void* function = dlsym(layer, name);
  if (function == NULL) abort();
  return function;
}

static void end_wrapped_layer(void) {
  cl_int (*end)(void) = function_of_wrapped_layer("clDeinitLayer");
  if (end() != CL_SUCCESS) abort();
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* value, size_t* size) {
  cl_int (*get)(cl_layer_info, size_t, void*, size_t*) = function_of_wrapped_layer("clGetLayerInfo");
  return get(name, room, value, size);
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* below, cl_uint* own_count,
                   const cl_icd_dispatch** own_table) {
  cl_int (*start)(cl_uint, const cl_icd_dispatch*, cl_uint*, const cl_icd_dispatch**, const cl_properties*) =
      function_of_wrapped_layer("clInitLayerWithProperties");
  if (start(count, below, own_count, own_table, NULL) != CL_SUCCESS || atexit(end_wrapped_layer) != 0)
    abort();
  return CL_SUCCESS;
}
