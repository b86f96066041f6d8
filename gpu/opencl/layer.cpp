#include "gpu/opencl/layer.h"

#include <CL/cl_layer.h>

#include <algorithm>

namespace xprof {

cl_icd_dispatch next;

}  // namespace xprof

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* value, size_t* size) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  return name == CL_LAYER_API_VERSION ? xprof::Answer(&version, sizeof version, room, value, size)
                                      : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint entry_count, const cl_icd_dispatch* target, cl_uint* own_count,
                   const cl_icd_dispatch** own) {
  using namespace xprof;
  static cl_icd_dispatch layer;
  static std::atomic<bool> is_in_use = false;
  // A second loader in the process would lead our calls into the first.
  if (target == nullptr || own_count == nullptr || own == nullptr || is_in_use.exchange(true))
    return CL_INVALID_VALUE;
  *own_count = std::min<cl_uint>(entry_count, sizeof layer / sizeof(void*));
  std::memcpy(&next, target, *own_count * sizeof(void*));
  layer = next;
  *own = &layer;
  Guarded([] {
    HookPrograms(layer);
    if (!HasFlag(kTraceCommands)) return;
    for (const auto hook : {HookQueues, HookKernels, HookTransfers, HookWaits}) hook(layer);
  });
  return CL_SUCCESS;
}
