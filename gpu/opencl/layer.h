// The OpenCL tracer is a layer of the ICD loader: a table of functions, each of which passes its call on to
// the table below it. Each part of the tracer puts its own functions into that table.
#pragma once

#include <CL/cl_icd.h>

#include "target/inject/client/agent_link.h"
#include "target/inject/client/ring_writer.h"
#include "target/inject/client/sites.h"

namespace xprof::tracer {

inline constexpr const char* kOpenClApi = "OpenCL";

// What lies below this layer: another layer, or the loader. It is set once, before any of our functions runs.
extern cl_icd_dispatch next_layer;

// These two are in place whenever the tracer is loaded, for the sake of source lines.
void HookPrograms(cl_icd_dispatch& layer);
void HookBuilds(cl_icd_dispatch& layer);
// These are in place only under kTraceCommands.
void HookQueues(cl_icd_dispatch& layer);
void HookKernels(cl_icd_dispatch& layer);
void HookTransfers(cl_icd_dispatch& layer);
void HookExtensions(cl_icd_dispatch& layer);
void HookWaits(cl_icd_dispatch& layer);

// Makes a call that gives a device no work, and records how long it took.
template <typename Call>
auto TimeHostCall(const char* name, const char* call_purpose, Call call) {
  TraceEvent event;
  if (HasFlag(kTraceCommands)) RunIfTracing([&] { event = BeginHostCall(kOpenClApi, name, call_purpose); });

  event.call_start_ns = NowNs();
  const auto result = call();
  event.call_end_ns = NowNs();

  if (event.site != kNoSite) RunIfTracing([&] { Publish(event); });
  return result;
}

}  // namespace xprof::tracer
