#include "gpu/sampling/gpu_meters.h"

#include <dlfcn.h>

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "gpu/common/device_identity.h"
#include "gpu/common/level_zero_info.h"
#include "gpu/sampling/gpu_meter.h"
#include "target/inject/client/agent_link.h"
#include "target/inject/client/forks.h"
#include "target/inject/client/poller.h"

namespace xprof::tracer {
namespace {

// A forked child starts with none: the streams are its parent's.
struct GpuMeters {
  CheckedMutex mutex;
  std::map<std::pair<std::string, int64_t>, GpuMeter> by_device;  // By UUID or name, and tile.
  std::optional<LevelZeroCalls> loader_for_opencl;
  bool has_exited = false;
};

template <typename Work>
void WithMeters(Work work) {
  auto& meters = PerProcess<GpuMeters>();
  const BoundedLock lock(meters.mutex);
  if (lock.is_held() && !meters.has_exited) work(meters);
}

Measurement WantedMeasurement() {
  return HasFlag(kTraceGpuStalls) ? Measurement::kStalls : Measurement::kCounters;
}

void PollMeters() {
  WithMeters([](GpuMeters& meters) {
    for (auto& [device, meter] : meters.by_device) {
      if (IsLastPoll()) {
        meter.Stop();
      } else {
        meter.Poll();
      }
    }
    meters.has_exited = IsLastPoll();
  });
}

// `start` gets the meters and the one that is to be started.
template <typename Start>
GpuMeter* StartedMeterOf(const DeviceDescription& device, Start start) {
  const DeviceIdentity& identity = device.identity;
  const std::string name =
      identity.uuid.empty() ? device.name + std::to_string(identity.index) : identity.uuid;

  GpuMeter* sampling_meter = nullptr;
  WithMeters([&](GpuMeters& meters) {
    GpuMeter& meter =
        meters.by_device.try_emplace({name, identity.tile}, WantedMeasurement(), device).first->second;
    if (meter.wants_start()) {
      start(meters, meter);
      KeepPolling(PollMeters);
    }
    if (meter.is_sampling()) sampling_meter = &meter;
  });
  return sampling_meter;
}

// Null if there is no loader, or it has no GPU.
const LevelZeroCalls* LoadLevelZero(GpuMeters& meters) {
  if (meters.loader_for_opencl) return &*meters.loader_for_opencl;

  LevelZeroCalls ze;
  const bool is_ready =
      ze.LookUp(dlopen(kLevelZeroLoader, RTLD_NOW)) && ze.zeInit(ZE_INIT_FLAG_GPU_ONLY) == ZE_RESULT_SUCCESS;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the app must not find our error. Each thread has its own.
  (void)dlerror();
  if (!is_ready) return nullptr;
  return &meters.loader_for_opencl.emplace(ze);
}

// The device or one of its tiles. Null if none has the UUID.
ze_device_handle_t PartWithUuid(const LevelZeroCalls& ze, ze_device_handle_t device,
                                const std::string& uuid) {
  std::vector<ze_device_handle_t> parts = ListHandles<ze_device_handle_t>(ze.zeDeviceGetSubDevices, device);
  parts.insert(parts.begin(), device);
  for (ze_device_handle_t part : parts) {
    const ze_device_uuid_t own = PropertiesOf(ze, part).uuid;
    if (UuidText(own.id, sizeof own.id) == uuid) return part;
  }
  return nullptr;
}

// Returns false if Level Zero does not have the device.
bool StartThroughLevelZero(const LevelZeroCalls& ze, GpuMeter& meter) {
  for (ze_driver_handle_t driver : ListDrivers(ze)) {
    for (ze_device_handle_t device : ListDevices(ze, driver)) {
      ze_device_handle_t part = PartWithUuid(ze, device, meter.device().identity.uuid);
      if (part == nullptr) continue;

      const ze_context_desc_t description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
      ze_context_handle_t context = nullptr;
      if (ze.zeContextCreate(driver, &description, &context) != ZE_RESULT_SUCCESS) return false;
      meter.Start(ze, context, part);
      return true;
    }
  }
  return false;
}

}  // namespace

class ModuleInUse {
 public:
  ModuleInUse(GpuMeter& meter, std::shared_ptr<ModuleCode> module)
      : meter_(meter), module_(std::move(module)) {
    WithMeters([this](GpuMeters& /*meters*/) { meter_.AddModule(module_); });
  }
  ModuleInUse(const ModuleInUse&) = delete;
  ModuleInUse& operator=(const ModuleInUse&) = delete;

  ~ModuleInUse() {
    if (fork_generation_ != ForkGeneration()) return;
    RunEvenIfOff([this] { WithMeters([this](GpuMeters& /*meters*/) { meter_.RetireModule(*module_); }); });
  }

 private:
  GpuMeter& meter_;
  const std::shared_ptr<ModuleCode> module_;
  const uint32_t fork_generation_ = ForkGeneration();
};

GpuMeter* MeterOfDevice(const LevelZeroCalls& ze, ze_context_handle_t context, ze_device_handle_t device,
                        const DeviceDescription& description) {
  return StartedMeterOf(description,
                        [&](GpuMeters& /*meters*/, GpuMeter& meter) { meter.Start(ze, context, device); });
}

GpuMeter* MeterOfOpenClDevice(const DeviceDescription& description) {
  return StartedMeterOf(description, [&](GpuMeters& meters, GpuMeter& meter) {
    const bool has_uuid = !description.identity.uuid.empty();
    const LevelZeroCalls* ze = has_uuid ? LoadLevelZero(meters) : nullptr;
    if (ze != nullptr && StartThroughLevelZero(*ze, meter)) return;
    meter.GiveUp(WarningOfNoMeasurement(
        WantedMeasurement(), description.name,
        "xprof reads them through Level Zero, which does not have this device",
        "For an Intel GPU, install libze1 and libze-intel-gpu1. Other makers' GPUs are not measured."));
  });
}

void StopMeasuringThrough(ze_context_handle_t context) {
  if (!IsMeasuringGpus()) return;
  WithMeters([context](GpuMeters& meters) {
    for (auto& [device, meter] : meters.by_device) {
      if (meter.context() == context) meter.Stop();
    }
  });
}

std::shared_ptr<ModuleCode> DescribeModule(const std::string& elf, const KernelBuild& build) {
  auto module = std::make_shared<ModuleCode>();
  module->build = build;
  module->kernels = KernelsInElf(elf);
  if (module->kernels.empty()) {
    SendNote(
        Severity::kWarning,
        "The GPU's driver did not say where the kernels of a module lie, so their samples count as [Outside "
        "the app's kernels]. Update Intel's compute runtime, or build the module again with it.");
    return module;
  }
  module->number = SendToAgent({EncodeRecord(DeviceModuleRequest()), elf});
  return module;
}

std::shared_ptr<ModuleInUse> UseModule(GpuMeter& meter, std::shared_ptr<ModuleCode> module) {
  return std::make_shared<ModuleInUse>(meter, std::move(module));
}

}  // namespace xprof::tracer
