// The OpenCL tracer is a layer of the ICD loader. Each part puts its functions into the layer's table.
#pragma once

#include <string>

#include "gpu/common/opencl_info.h"
#include "target/inject/client/sites.h"

namespace xprof {

inline constexpr const char* kOpenCl = "OpenCL";

// What lies below this layer.
extern cl_icd_dispatch next;

void HookPrograms(cl_icd_dispatch& layer);
void HookQueues(cl_icd_dispatch& layer);
void HookKernels(cl_icd_dispatch& layer);
void HookTransfers(cl_icd_dispatch& layer);
void HookWaits(cl_icd_dispatch& layer);

// Tells the builds of one kernel name apart.
std::vector<Label> BuildLabels(cl_program program);

// Makes a call that gives a device no work, and records how long it took.
template <typename Call>
auto TimeCall(const char* name, const char* purpose, Call call) {
  TraceEvent event;
  if (HasFlag(kTraceCommands)) Guarded([&] { event = BeginCall(kOpenCl, name, purpose); });
  event.call_start_ns = NowNs();
  const auto result = call();
  event.call_end_ns = NowNs();
  if (event.site != 0) Guarded([&] { Publish(event); });
  return result;
}

}  // namespace xprof
