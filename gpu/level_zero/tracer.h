// The Level Zero tracer's state, and how the loader's callbacks reach it. The loader's tracing layer calls a
// prologue before each call of the app's, and an epilogue after it. Both get pointers to the call's
// arguments, which a prologue may change.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "gpu/common/level_zero_calls.h"
#include "gpu/common/site_labels.h"
#include "gpu/level_zero/timeline.h"
#include "target/inject/client/agent_link.h"
#include "target/inject/client/forks.h"

namespace xprof::tracer {

inline constexpr const char* kLevelZeroApi = "Level Zero";

// The loader's functions. They are looked up once, before any callback.
extern LevelZeroCalls level_zero_loader;

struct LevelZeroKernel {
  KernelDescription description;
  std::vector<Label> resources;  // Its SIMD width and memory.
  WorkSize group_size{1, 1, 1};
};

// There is one in each process. Use it through WithLevelZeroState(), which takes the mutex.
struct LevelZeroState {
  LevelZeroState();

  std::mutex mutex;
  CommandTimeline timeline;
  std::map<ze_module_handle_t, KernelBuild> builds;
  std::map<ze_kernel_handle_t, LevelZeroKernel> kernels;
  std::set<ze_event_pool_handle_t> pools_with_timestamps;
};

// What a prologue leaves for its epilogue. A thread needs only one, since the tracer's own calls are not
// traced.
struct LevelZeroCall {
  bool is_inside_tracer = false;
  TraceEvent timed_call;                                     // For a call that gives a device no work.
  std::optional<ListedCommand> command;                      // For an append.
  std::optional<ze_event_pool_desc_t> pool_with_timestamps;  // What replaces the app's description of a pool.
};
LevelZeroCall& CallOfThisThread();

// The work runs even when tracing is off. The app's events may be waiting for ours by then, its lists may
// signal ours again, and its contexts still hold our pools.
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

// Makes a prologue of a function that takes the state and the call's arguments.
template <auto Handler, typename Arguments>
void Prologue(Arguments* arguments, ze_result_t /*status*/, void* /*tracer_data*/, void** /*call_data*/) {
  WithLevelZeroState([arguments](LevelZeroState& state) { Handler(state, *arguments); });
}

// Makes an epilogue of a function that also takes the call's status.
template <auto Handler, typename Arguments>
void Epilogue(Arguments* arguments, ze_result_t status, void* /*tracer_data*/, void** /*call_data*/) {
  WithLevelZeroState([arguments, status](LevelZeroState& state) { Handler(state, *arguments, status); });
}

// Makes an epilogue that runs only if the call has succeeded.
template <auto Handler, typename Arguments>
void EpilogueOfSuccess(Arguments* arguments, ze_result_t status, void* /*tracer_data*/,
                       void** /*call_data*/) {
  if (status != ZE_RESULT_SUCCESS) return;
  WithLevelZeroState([arguments](LevelZeroState& state) { Handler(state, *arguments); });
}

// These time a call that gives a device no work, from its prologue to its epilogue.
void BeginTimedCall(const char* name, const char* call_purpose);
void EndTimedCall();

// Each puts the callbacks of one source file into the loader's tables.
void HookAppends(ze_callbacks_t& prologues, ze_callbacks_t& epilogues);
void HookLists(ze_callbacks_t& prologues, ze_callbacks_t& epilogues);
void HookEvents(ze_callbacks_t& prologues, ze_callbacks_t& epilogues);
void HookModules(ze_callbacks_t& prologues, ze_callbacks_t& epilogues);

}  // namespace xprof::tracer
