// The Level Zero tracer's state, and how the loader's callbacks reach it. The loader's tracing layer calls a
// prologue before each call of the app's, and an epilogue after it. Both get pointers to the call's
// arguments, which a prologue may change.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "gpu/common/level_zero_calls.h"
#include "gpu/common/site_labels.h"
#include "gpu/level_zero/timeline.h"
#include "gpu/sampling/gpu_meters.h"
#include "target/inject/client/agent_link.h"
#include "target/inject/client/forks.h"

namespace xprof::tracer {

inline constexpr const char* kLevelZeroApi = "Level Zero";

// The loader's functions. They are looked up once, before any callback.
extern LevelZeroCalls level_zero_loader;

struct LevelZeroModule {
  KernelBuild build;
  // For each device that measures itself and has run one of its kernels.
  std::map<ze_device_handle_t, std::shared_ptr<ModuleInUse>> uses;
};

struct LevelZeroKernel {
  ze_module_handle_t module = nullptr;
  KernelDescription description;
  std::vector<Label> resources;  // Its SIMD width and memory.
  WorkSize group_size{1, 1, 1};
};

// There is one in each process. Use it through WithLevelZeroState(), which takes the mutex.
struct LevelZeroState {
  LevelZeroState();

  std::mutex mutex;
  CommandTimeline timeline;
  std::map<ze_module_handle_t, LevelZeroModule> modules;
  std::unordered_map<ze_kernel_handle_t, LevelZeroKernel> kernels;
  std::map<ze_event_pool_handle_t, EventKind> pools;
};

// What a prologue leaves for its epilogue. A thread needs only one, since the tracer's own calls are not
// traced.
struct LevelZeroCall {
  bool is_inside_tracer = false;
  const char* name = nullptr;  // Of the app's call. It lasts for ever.
  TraceEvent timed_call;       // For a call that is no command.

  // For an append.
  std::optional<ListedCommand> command;
  std::optional<LaunchShape> launch;

  // For a new pool of events.
  EventKind kind_of_events;
  ze_event_pool_desc_t pool_with_timestamps{};  // It may replace the app's description.
};
LevelZeroCall& CallOfThisThread();

// The work runs even when tracing is off. The app's events may be waiting for a barrier of ours by then, its
// lists may signal our events again, and its contexts still hold our pools.
template <typename Work>
void WithLevelZeroState(Work work) {
  LevelZeroCall& call = CallOfThisThread();
  if (call.is_inside_tracer) return;

  call.is_inside_tracer = true;
  RunEvenIfOff([&] {
    auto& state = PerProcess<LevelZeroState>();
    const std::lock_guard lock(state.mutex);
    work(state);
  });
  call.is_inside_tracer = false;
}

// How long we wait for commands whose timestamps are about to be overwritten. There must be a limit: an app
// may run a list again while it is still running, and may even make the first run wait for the host.
inline constexpr uint64_t kDeviceTimeoutNs = 10 * kSecond;

// Asks until `is_done` is true of the timeline. Other threads of the app go on meanwhile.
template <typename IsDone>
void AwaitTimeline(uint64_t timeout_ns, IsDone is_done) {
  WaitBudget budget(timeout_ns);
  while (true) {
    bool has_happened = true;
    WithLevelZeroState([&](LevelZeroState& state) { has_happened = is_done(state.timeline); });
    if (has_happened || !budget.SleepBriefly()) return;
  }
}

// These time a call that is no command, from its prologue to its epilogue.
void BeginTimedCall(const char* call_purpose);
void EndTimedCall();

// The event of a launch on that list, with its site and thread.
TraceEvent BeginLaunchEvent(LevelZeroState& state, const CommandList& list, const char* call,
                            const LaunchShape& shape);
// Before a kernel of the module runs on the list's device, so that the device measures itself if it is to.
void BeforeKernelRuns(LevelZeroState& state, const CommandList& list, ze_module_handle_t module);

}  // namespace xprof::tracer
