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

// SPIR-V 1.0 for a kernel that runs long enough for a GPU to sample it:
//   kernel void NAME(global uint* out) {
//     uint x = 1;
//     for (uint i = 1; i < 200000; ++i) x = x * x + i;
//     *out = x;
//   }
std::vector<uint32_t> SpinningKernel(const std::string& name) {
  uint32_t packed = 0;
  std::memcpy(&packed, name.data(), kKernelNameLetters);
  // clang-format off
  return {0x07230203, 0x00010000, 0, 19, 0,     // Header; ids are below 19.
          0x00020011, 4,                        // OpCapability Addresses
          0x00020011, 6,                        // OpCapability Kernel
          0x0003000e, 2, 2,                     // OpMemoryModel Physical64 OpenCL
          0x0004000f, 6, 8, packed,             // OpEntryPoint Kernel %8 name
          0x00020013, 1,                        // %1 = OpTypeVoid
          0x00040015, 2, 32, 0,                 // %2 = OpTypeInt 32 unsigned
          0x00020014, 3,                        // %3 = OpTypeBool
          0x00040020, 4, 5, 2,                  // %4 = OpTypePointer CrossWorkgroup %2
          0x00040021, 5, 1, 4,                  // %5 = OpTypeFunction %1 %4
          0x0004002b, 2, 6, 1,                  // %6 = OpConstant %2 1
          0x0004002b, 2, 7, 200000,             // %7 = OpConstant %2 200000
          0x00050036, 1, 8, 0, 5,               // %8 = OpFunction %1 None %5
          0x00030037, 4, 9,                     // %9 = OpFunctionParameter %4, out
          0x000200f8, 10,                       // %10 = OpLabel
          0x000200f9, 11,                       // OpBranch %11
          0x000200f8, 11,                       // %11 = OpLabel, the loop
          0x000700f5, 2, 12, 6, 10, 15, 11,     // %12 = OpPhi %2 %6 %10 %15 %11, x
          0x000700f5, 2, 13, 6, 10, 16, 11,     // %13 = OpPhi %2 %6 %10 %16 %11, i
          0x00050084, 2, 14, 12, 12,            // %14 = OpIMul %2 %12 %12
          0x00050080, 2, 15, 14, 13,            // %15 = OpIAdd %2 %14 %13
          0x00050080, 2, 16, 13, 6,             // %16 = OpIAdd %2 %13 %6
          0x000500b0, 3, 17, 16, 7,             // %17 = OpULessThan %3 %16 %7
          0x000400fa, 17, 11, 18,               // OpBranchConditional %17 %11 %18
          0x000200f8, 18,                       // %18 = OpLabel
          0x0003003e, 9, 15,                    // OpStore %9 %15
          0x000100fd,                           // OpReturn
          0x00010038};                          // OpFunctionEnd
  // clang-format on
}

bool Succeeds(ze_result_t status) { return status == ZE_RESULT_SUCCESS; }

// One kernel on one device. Each step returns false if the driver refuses it.
class LevelZeroKernelRun {
 public:
  LevelZeroKernelRun(const LevelZeroCalls& ze, ze_device_handle_t device)
      : ze_(ze), device_(device), clock_(PropertiesOf(ze, device)) {}

  // The device time of all launches, or zero.
  uint64_t Time(ze_driver_handle_t driver, const std::string& kernel_name) {
    const bool is_ready =
        CreateContext(driver) && CreateKernel(kernel_name) && SetArgument() && CreateList() && CreateEvent();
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
    const std::vector<uint32_t> code = SpinningKernel(name);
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

  bool SetArgument() {
    const ze_host_mem_alloc_desc_t description{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void* out = nullptr;
    if (!Succeeds(ze_.zeMemAllocHost(context_, &description, sizeof(uint32_t), alignof(uint32_t), &out)))
      return false;
    return Succeeds(
        ze_.zeKernelSetArgumentValue(kernel_, /*argIndex=*/0, sizeof out, static_cast<void*>(&out)));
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
