// The table through which we call Level Zero. It is filled from the loader that the app has loaded, so that
// our libraries depend on no loader. Tests fill it with a scripted driver.
#pragma once

#include <dlfcn.h>
#include <level_zero/layers/zel_tracing_api.h>
#include <level_zero/ze_api.h>
#include <level_zero/zet_api.h>

// clang-format off
#define XPROF_LEVEL_ZERO_CALLS(X) \
  X(zeInit) X(zeDriverGet) X(zeDeviceGet) X(zeDeviceGetSubDevices) X(zeDeviceGetProperties) \
  X(zeDeviceGetGlobalTimestamps) X(zeDeviceGetCommandQueueGroupProperties) X(zeContextCreate) X(zeMemAllocHost) \
  X(zeMemFree) X(zeModuleCreate) X(zeKernelCreate) X(zeKernelSetGroupSize) X(zeKernelGetProperties) \
  X(zeKernelSetArgumentValue) \
  X(zeEventPoolCreate) X(zeEventPoolDestroy) X(zeEventCreate) X(zeEventDestroy) X(zeEventHostReset) \
  X(zeEventHostSynchronize) X(zeEventQueryKernelTimestamp) X(zeCommandListCreateImmediate) \
  X(zeCommandListAppendBarrier) X(zeCommandListAppendLaunchKernel) X(zeCommandListAppendQueryKernelTimestamps) \
  X(zeCommandListAppendWriteGlobalTimestamp) X(zeCommandQueueExecuteCommandLists) X(zelTracerCreate) \
  X(zelTracerSetEnabled) X(zetModuleGetDebugInfo) X(zetMetricGroupGet) X(zetMetricGroupGetProperties) \
  X(zetMetricGet) X(zetMetricGetProperties) X(zetContextActivateMetricGroups) X(zetMetricStreamerOpen) \
  X(zetMetricStreamerReadData) X(zetMetricStreamerClose)

// These are null if the loader is too old to have them.
#define XPROF_NEWER_LEVEL_ZERO_CALLS(X) \
  X(zeDevicePciGetPropertiesExt) X(zetMetricGroupCalculateMultipleMetricValuesExp)
// clang-format on

namespace xprof::tracer {

inline constexpr const char* kLevelZeroLoader = "libze_loader.so.1";

struct LevelZeroCalls {
#define XPROF_DECLARE_CALL(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  XPROF_LEVEL_ZERO_CALLS(XPROF_DECLARE_CALL)
  XPROF_NEWER_LEVEL_ZERO_CALLS(XPROF_DECLARE_CALL)
#undef XPROF_DECLARE_CALL
  // This one is newer than the headers that we are built with, too.
  // NOLINTNEXTLINE(readability-identifier-naming)
  ze_result_t (*zetDeviceEnableMetricsExp)(zet_device_handle_t) = nullptr;

  // `loader` comes from dlopen, and may be null. Returns false if a function that we need is missing.
  [[nodiscard]] bool LookUp(void* loader) {
    if (loader == nullptr) return false;

#define XPROF_REQUIRE_CALL(name) \
  if (!Find(loader, #name, name)) return false;
    XPROF_LEVEL_ZERO_CALLS(XPROF_REQUIRE_CALL)
#undef XPROF_REQUIRE_CALL

#define XPROF_FIND_CALL(name) Find(loader, #name, name);
    XPROF_NEWER_LEVEL_ZERO_CALLS(XPROF_FIND_CALL)
    XPROF_FIND_CALL(zetDeviceEnableMetricsExp)
#undef XPROF_FIND_CALL
    return true;
  }

 private:
  template <typename Function>
  static bool Find(void* loader, const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(loader, name));
    return function != nullptr;
  }
};

}  // namespace xprof::tracer
