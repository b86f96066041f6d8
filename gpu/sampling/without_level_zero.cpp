// Takes the place of this folder's other sources in a build that has only OpenCL's headers.
#include <atomic>

#include "gpu/sampling/gpu_meters.h"
#include "target/inject/client/agent_link.h"

namespace xprof::tracer {

GpuMeter* MeterOfOpenClDevice(const DeviceDescription& /*description*/) {
  static std::atomic<bool> has_warned = false;
  if (has_warned.exchange(true)) return nullptr;
  SendNote(Severity::kWarning,
           "GPUs have times, but no stall samples or counters, because xprof was built without Level Zero's "
           "headers. Run install/packages build, and build xprof again.");
  return nullptr;
}

// Neither is called without a meter.
std::shared_ptr<ModuleCode> DescribeModule(const std::string& /*elf*/, const KernelBuild& /*build*/) {
  return nullptr;
}
std::shared_ptr<ModuleInUse> UseModule(GpuMeter& /*meter*/, std::shared_ptr<ModuleCode> /*module*/) {
  return nullptr;
}

}  // namespace xprof::tracer
