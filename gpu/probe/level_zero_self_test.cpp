// Runs the self-test's kernel on every Level Zero device. The program ends soon, so nothing is destroyed.
#include <dlfcn.h>

#include <cstring>
#include <string>
#include <vector>

#include "gpu/common/device_clock.h"
#include "gpu/common/level_zero_calls.h"
#include "gpu/common/level_zero_info.h"
#include "gpu/probe/linked_function.h"
#include "gpu/probe/probe.h"
#include "target/base/posix.h"

namespace xprof::tracer {
namespace {

// Three letters and a null character fill one word of SPIR-V.
constexpr size_t kKernelNameLetters = 3;

std::string KernelNameOf(int device_index) { return "z" + std::to_string(10 + device_index % 90); }

// SPIR-V 1.0 for `kernel void NAME() {}`.
std::vector<uint32_t> EmptyKernel(const std::string& name) {
  uint32_t packed = 0;
  std::memcpy(&packed, name.data(), kKernelNameLetters);
  return {0x07230203, 0x00010000, 0, 5,      0,  // Header; ids are below 5.
          0x00020011, 4,                         // OpCapability Addresses
          0x00020011, 6,                         // OpCapability Kernel
          0x0003000e, 2,          2,             // OpMemoryModel Physical64 OpenCL
          0x0004000f, 6,          3, packed,     // OpEntryPoint Kernel %3 name
          0x00020013, 1,                         // %1 = OpTypeVoid
          0x00030021, 2,          1,             // %2 = OpTypeFunction %1
          0x00050036, 1,          3, 0,      2,  // %3 = OpFunction %1 None %2
          0x000200f8, 4,                         // %4 = OpLabel
          0x000100fd,                            // OpReturn
          0x00010038};                           // OpFunctionEnd
}

bool Succeeds(ze_result_t status) { return status == ZE_RESULT_SUCCESS; }

// One kernel on one device. Each step returns false if the driver refuses it.
class LevelZeroKernelRun {
 public:
  LevelZeroKernelRun(const LevelZeroCalls& ze, ze_device_handle_t device)
      : ze_(ze), device_(device), clock_(PropertiesOf(ze, device)) {}

  // The device time of all launches, or zero.
  uint64_t Time(ze_driver_handle_t driver, const std::string& kernel_name) {
    const bool is_ready = CreateContext(driver) && CreateKernel(kernel_name) && CreateList() && CreateEvent();
    if (!is_ready) return 0;

    for (int launch = 0; launch < kSelfTestLaunches; ++launch) {
      if (!Launch()) return 0;
    }
    return total_ns_;
  }

 private:
  bool CreateContext(ze_driver_handle_t driver) {
    const ze_context_desc_t description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    return Succeeds(ze_.zeContextCreate(driver, &description, &context_));
  }

  bool CreateKernel(const std::string& name) {
    const std::vector<uint32_t> code = EmptyKernel(name);
    ze_module_desc_t module_description{ZE_STRUCTURE_TYPE_MODULE_DESC};
    module_description.format = ZE_MODULE_FORMAT_IL_SPIRV;
    module_description.inputSize = code.size() * sizeof(uint32_t);
    module_description.pInputModule = reinterpret_cast<const uint8_t*>(code.data());
    module_description.pBuildFlags = "";
    ze_module_handle_t module = nullptr;
    if (!Succeeds(
            ze_.zeModuleCreate(context_, device_, &module_description, &module, /*phBuildLog=*/nullptr))) {
      return false;
    }

    ze_kernel_desc_t kernel_description{ZE_STRUCTURE_TYPE_KERNEL_DESC};
    kernel_description.pKernelName = name.c_str();
    if (!Succeeds(ze_.zeKernelCreate(module, &kernel_description, &kernel_))) return false;
    return Succeeds(ze_.zeKernelSetGroupSize(kernel_, 1, 1, 1));
  }

  bool CreateList() {
    const ze_command_queue_desc_t description{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    return Succeeds(ze_.zeCommandListCreateImmediate(context_, device_, &description, &list_));
  }

  bool CreateEvent() {
    ze_event_pool_desc_t pool_description{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC};
    pool_description.flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
    pool_description.count = 1;
    ze_event_pool_handle_t pool = nullptr;
    if (!Succeeds(ze_.zeEventPoolCreate(context_, &pool_description, /*numDevices=*/0, /*phDevices=*/nullptr,
                                        &pool))) {
      return false;
    }

    ze_event_desc_t event_description{ZE_STRUCTURE_TYPE_EVENT_DESC};
    event_description.signal = ZE_EVENT_SCOPE_FLAG_HOST;
    event_description.wait = ZE_EVENT_SCOPE_FLAG_HOST;
    return Succeeds(ze_.zeEventCreate(pool, &event_description, &event_));
  }

  bool Launch() {
    constexpr uint64_t kTimeoutNs = 10 * kSecond;
    const ze_group_count_t groups{64, 1, 1};
    const ze_result_t status =
        ze_.zeCommandListAppendLaunchKernel(list_, kernel_, &groups, event_,
                                            /*numWaitEvents=*/0, /*phWaitEvents=*/nullptr);
    if (!Succeeds(status)) return false;
    if (!Succeeds(ze_.zeEventHostSynchronize(event_, kTimeoutNs))) return false;

    ze_kernel_timestamp_result_t ticks{};
    if (!Succeeds(ze_.zeEventQueryKernelTimestamp(event_, &ticks))) return false;
    total_ns_ += clock_.DurationNs(ticks.global.kernelStart, ticks.global.kernelEnd);
    return Succeeds(ze_.zeEventHostReset(event_));
  }

  const LevelZeroCalls& ze_;
  ze_device_handle_t device_;
  const DeviceClock clock_;
  ze_context_handle_t context_ = nullptr;
  ze_kernel_handle_t kernel_ = nullptr;
  ze_command_list_handle_t list_ = nullptr;
  ze_event_handle_t event_ = nullptr;
  uint64_t total_ns_ = 0;
};

}  // namespace

void TestLevelZeroDevices() {
  LevelZeroCalls ze;
  if (!ze.LookUp(dlopen(kLevelZeroLoader, RTLD_NOW | RTLD_GLOBAL))) return;
  // The tracer gets in through the preloaded zeInit.
  const auto init = reinterpret_cast<decltype(ze.zeInit)>(LinkedFunction("zeInit"));
  if (!Succeeds(init(/*flags=*/0))) return;

  int device_index = 0;
  for (ze_driver_handle_t driver : ListDrivers(ze)) {
    for (ze_device_handle_t device : ListDevices(ze, driver)) {
      DeviceMeasurement measurement;
      measurement.api = "level-zero";
      measurement.device = PropertiesOf(ze, device).name;
      measurement.kernel = KernelNameOf(device_index);
      measurement.total_ns = LevelZeroKernelRun(ze, device).Time(driver, measurement.kernel);
      ReportMeasurement(measurement);
      ++device_index;
    }
  }
}

}  // namespace xprof::tracer
