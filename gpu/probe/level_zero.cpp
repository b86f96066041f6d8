#include "gpu/common/device_clock.h"
#include "gpu/common/level_zero_calls.h"
#include "gpu/probe/linked_function.h"
#include "gpu/probe/probe.h"
#include "target/base/text.h"
#include "target/inject/client/sites.h"

namespace xprof {
namespace {

LevelZeroCalls ze;

// SPIR-V 1.0 for `kernel void NAME() {}`, where the name has three letters.
std::vector<uint32_t> EmptyKernel(const std::string& name) {
  uint32_t packed = 0;
  std::memcpy(&packed, name.data(), 3);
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

// The device time of all launches, or zero.
uint64_t RunKernel(ze_driver_handle_t driver, ze_device_handle_t device, const DeviceClock& clock,
                   const std::string& name) {
  const std::vector<uint32_t> code = EmptyKernel(name);
  const ze_context_desc_t context_desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  const ze_module_desc_t module_desc{ZE_STRUCTURE_TYPE_MODULE_DESC,
                                     nullptr,
                                     ZE_MODULE_FORMAT_IL_SPIRV,
                                     4 * code.size(),
                                     reinterpret_cast<const uint8_t*>(code.data()),
                                     ""};
  const ze_kernel_desc_t kernel_desc{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, name.c_str()};
  const ze_command_queue_desc_t queue_desc{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  const ze_event_pool_desc_t pool_desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                       ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
                                       1};
  const ze_event_desc_t event_desc{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, 0, ZE_EVENT_SCOPE_FLAG_HOST,
                                   ZE_EVENT_SCOPE_FLAG_HOST};
  ze_context_handle_t context = nullptr;
  ze_module_handle_t module = nullptr;
  ze_kernel_handle_t kernel = nullptr;
  ze_command_list_handle_t list = nullptr;
  ze_event_pool_handle_t pool = nullptr;
  ze_event_handle_t event = nullptr;
  const auto ok = [](ze_result_t status) { return status == ZE_RESULT_SUCCESS; };
  bool works = ok(ze.zeContextCreate(driver, &context_desc, &context)) &&
               ok(ze.zeModuleCreate(context, device, &module_desc, &module, nullptr)) &&
               ok(ze.zeKernelCreate(module, &kernel_desc, &kernel)) &&
               ok(ze.zeKernelSetGroupSize(kernel, 1, 1, 1)) &&
               ok(ze.zeCommandListCreateImmediate(context, device, &queue_desc, &list)) &&
               ok(ze.zeEventPoolCreate(context, &pool_desc, 0, nullptr, &pool)) &&
               ok(ze.zeEventCreate(pool, &event_desc, &event));
  uint64_t total_ns = 0;
  for (int launch = 0; works && launch < kProbeLaunches; ++launch) {
    const ze_group_count_t groups{64, 1, 1};
    ze_kernel_timestamp_result_t stamps{};
    works = ok(ze.zeCommandListAppendLaunchKernel(list, kernel, &groups, event, 0, nullptr)) &&
            ok(ze.zeEventHostSynchronize(event, 10 * kSecond)) &&
            ok(ze.zeEventQueryKernelTimestamp(event, &stamps)) && ok(ze.zeEventHostReset(event));
    total_ns += clock.DurationNs(stamps.global.kernelStart, stamps.global.kernelEnd);
  }
  return works ? total_ns : 0;
}

}  // namespace

void ExerciseLevelZero() {
  constexpr uint32_t kMost = 16;
  // The global scope has the preloaded zeInit, through which the tracer gets in.
  if (!ze.LookUp(dlopen(kLevelZeroLoader, RTLD_NOW | RTLD_GLOBAL)) ||
      reinterpret_cast<decltype(ze.zeInit)>(LinkedFunction("zeInit"))(0) != ZE_RESULT_SUCCESS)
    return;
  ze_driver_handle_t drivers[kMost];
  uint32_t driver_count = kMost;
  int count = 0;
  if (ze.zeDriverGet(&driver_count, drivers) != ZE_RESULT_SUCCESS) return;
  for (uint32_t driver = 0; driver < driver_count; ++driver) {
    ze_device_handle_t devices[kMost];
    uint32_t device_count = kMost;
    if (ze.zeDeviceGet(drivers[driver], &device_count, devices) != ZE_RESULT_SUCCESS) continue;
    for (uint32_t device = 0; device < device_count; ++device) {
      ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
      ze.zeDeviceGetProperties(devices[device], &properties);
      const std::string kernel = "z" + std::to_string(10 + count++ % 90);
      const uint64_t total_ns =
          RunKernel(drivers[driver], devices[device], DeviceClock::Of(properties), kernel);
      Note(kProbeNotePrefix + Join({"level-zero", properties.name, kernel, std::to_string(kProbeLaunches),
                                    std::to_string(total_ns), "other"},
                                   "\t"));
    }
  }
}

}  // namespace xprof
