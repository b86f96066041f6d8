// The Level Zero loader's functions, looked up in the one that the app has loaded.
#pragma once

#include <dlfcn.h>
#include <level_zero/layers/zel_tracing_api.h>

// clang-format off
#define XPROF_LEVEL_ZERO_CALLS(X) \
  X(zeInit) X(zeDriverGet) X(zeDeviceGet) X(zeDeviceGetProperties) X(zeDeviceGetGlobalTimestamps) \
  X(zeContextCreate) X(zeMemAllocHost) X(zeMemFree) X(zeModuleCreate) X(zeKernelCreate) X(zeKernelSetGroupSize) \
  X(zeKernelGetProperties) X(zeEventPoolCreate) X(zeEventPoolDestroy) X(zeEventCreate) X(zeEventDestroy) \
  X(zeEventHostReset) X(zeEventHostSynchronize) X(zeEventQueryStatus) X(zeEventQueryKernelTimestamp) \
  X(zeCommandListCreateImmediate) X(zeCommandListAppendBarrier) X(zeCommandListAppendLaunchKernel) \
  X(zeCommandListAppendQueryKernelTimestamps) X(zeCommandQueueExecuteCommandLists) X(zelTracerCreate) \
  X(zelTracerSetPrologues) X(zelTracerSetEpilogues) X(zelTracerSetEnabled)
// clang-format on

namespace xprof {

inline constexpr const char* kLevelZeroLoader = "libze_loader.so.1";

struct LevelZeroCalls {
#define XPROF_DECLARE(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  XPROF_LEVEL_ZERO_CALLS(XPROF_DECLARE)

  // False if any is missing.
  bool LookUp(void* library) {
    bool has_all = library != nullptr;
#define XPROF_FIND(name) \
  has_all = has_all && ((name) = reinterpret_cast<decltype(name)>(dlsym(library, #name))) != nullptr;
    XPROF_LEVEL_ZERO_CALLS(XPROF_FIND)
    return has_all;
  }
};

}  // namespace xprof
