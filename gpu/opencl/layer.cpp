#include "gpu/opencl/layer.h"

#include <CL/cl_layer.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "gpu/common/opencl_calls.h"
#include "gpu/common/opencl_info.h"
#include "gpu/opencl/pending_commands.h"
#include "target/inject/client/forks.h"

namespace xprof::tracer {
namespace {

cl_icd_dispatch own_layer;
std::atomic<bool> is_layer_in_use = false;

void InstallHooks() {
  HookPrograms(own_layer);
  HookBuilds(own_layer);
  if (!HasFlag(kTraceCommands)) return;

  HookQueues(own_layer);
  HookKernels(own_layer);
  HookTransfers(own_layer);
  HookExtensions(own_layer);
  HookWaits(own_layer);
}

// One exported function must not call the other, whose name the dynamic linker may bind to another layer.
cl_int StartLayer(cl_uint entry_count, const cl_icd_dispatch* below, cl_uint* own_entry_count,
                  const cl_icd_dispatch** own_table) {
  if (below == nullptr || own_entry_count == nullptr || own_table == nullptr) return CL_INVALID_VALUE;

  // There is one `next_layer`, so the calls of a second loader in the process would lead into the first.
  const bool was_in_use = is_layer_in_use.exchange(true);
  if (was_in_use) return CL_INVALID_VALUE;

  *own_entry_count = std::min(entry_count, kDispatchEntryCount);
  std::memcpy(&next_layer, below, *own_entry_count * sizeof(void*));
  own_layer = next_layer;
  *own_table = &own_layer;
  RunIfTracing(InstallHooks);
  return CL_SUCCESS;
}

}  // namespace

cl_icd_dispatch next_layer;

}  // namespace xprof::tracer

// The loader calls these in each library that OPENCL_LAYERS names.

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* value, size_t* size) {
  if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  return xprof::tracer::AnswerQuery(&version, sizeof version, {room, value, size});
}

cl_int clInitLayer(cl_uint entry_count, const cl_icd_dispatch* below, cl_uint* own_entry_count,
                   const cl_icd_dispatch** own_table) {
  return xprof::tracer::StartLayer(entry_count, below, own_entry_count, own_table);
}

// Khronos's loader calls these two instead since May 2026. Our headers do not declare them yet.
// NOLINTBEGIN(readability-identifier-naming)

extern "C" cl_int clInitLayerWithProperties(cl_uint entry_count, const cl_icd_dispatch* below,
                                            cl_uint* own_entry_count, const cl_icd_dispatch** own_table,
                                            const cl_properties* /*properties*/) {
  return xprof::tracer::StartLayer(entry_count, below, own_entry_count, own_table);
}

// The loader is about to unload the runtimes, at exit or at a dlclose. The app may load it again.
extern "C" cl_int clDeinitLayer() {
  using namespace xprof::tracer;
  RunEvenIfOff([] { PerProcess<PendingCommands>().ReadForTheLastTime(); });
  is_layer_in_use = false;
  return CL_SUCCESS;
}

// NOLINTEND(readability-identifier-naming)
