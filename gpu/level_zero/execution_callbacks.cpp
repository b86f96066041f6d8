// The callbacks for the calls that run closed command lists or a graph.
#include <algorithm>
#include <string>

#include "gpu/common/extension_calls.h"
#include "gpu/level_zero/hooks.h"
#include "gpu/level_zero/newer_api.h"

namespace xprof::tracer {
namespace {

using ExecuteArguments = ze_command_queue_execute_command_lists_params_t;

// The lists of one call, or its one graph.
struct RunHandles {
  void* const* begin() const { return first; }
  void* const* end() const { return first + count; }

  void* const* first;
  uint32_t count;
};

template <typename Arguments>
RunHandles HandlesOf(const Arguments& given) {
  if (*given.pphCommandLists == nullptr) return {nullptr, 0};
  return {reinterpret_cast<void* const*>(*given.pphCommandLists), *given.pnumCommandLists};
}

RunHandles HandlesOf(const newer::AppendGraph& given) { return {given.phGraph, 1}; }

// Each run overwrites the timestamps of the last, so that one is read first.
void BeginRuns(RunHandles handles) {
  for (const void* handle : handles) {
    AwaitTimeline(kDeviceTimeoutNs,
                  [handle](CommandTimeline& timeline) { return timeline.IsAtRest(handle); });
  }

  WithLevelZeroState([handles](LevelZeroState& state) {
    const LevelZeroCall& call = CallOfThisThread();
    for (const void* handle : handles) {
      CommandList* list = state.timeline.FindList(handle);
      if (list != nullptr) {
        state.timeline.BeforeExecute(*list, call.timed_call);
      } else {
        WarnOfUntracedCall(call.name + std::string(" with commands of unknown origin"));
      }
    }
  });
}

void EndRuns(LevelZeroState& state, RunHandles handles, ze_result_t status) {
  for (const void* handle : handles) {
    CommandList* list = state.timeline.FindList(handle);
    if (list != nullptr) state.timeline.AfterExecute(*list, status == ZE_RESULT_SUCCESS);
  }
}

// How many come before the first that repeats an earlier one.
uint32_t CountUntilRepeat(RunHandles handles) {
  for (uint32_t index = 1; index < handles.count; ++index) {
    if (std::count(handles.first, handles.first + index, handles.first[index]) > 0) return index;
  }
  return handles.count;
}

void BeginExecutingCall() {
  WithLevelZeroState([](LevelZeroState& /*state*/) { BeginTimedCall(purpose::kSynchronization); });
}

// A list that the call names twice has to be read between its two runs. So everything before the second
// mention is executed here, and the app's call goes on with the rest.
void BeforeExecuteLists(void* arguments, ze_result_t /*status*/) {
  auto& given = *static_cast<ExecuteArguments*>(arguments);
  BeginExecutingCall();

  while (true) {
    const RunHandles first_lists = {HandlesOf(given).first, CountUntilRepeat(HandlesOf(given))};
    BeginRuns(first_lists);
    if (first_lists.count == HandlesOf(given).count) return;

    // The tracing layer does not call back from within a callback.
    const ze_result_t status = level_zero_loader.zeCommandQueueExecuteCommandLists(
        *given.phCommandQueue, first_lists.count, *given.pphCommandLists, /*hFence=*/nullptr);
    WithLevelZeroState([&](LevelZeroState& state) { EndRuns(state, first_lists, status); });
    if (status != ZE_RESULT_SUCCESS) return;
    *given.pphCommandLists += first_lists.count;
    *given.pnumCommandLists -= first_lists.count;
  }
}

// For an immediate list that runs other lists or a graph. Of a list that it names twice, only the last run
// keeps its timestamps.
template <typename Arguments>
void BeforeAppendRuns(void* arguments, ze_result_t /*status*/) {
  const auto& given = *static_cast<Arguments*>(arguments);
  BeginExecutingCall();

  bool is_captured = false;
  WithLevelZeroState([&](LevelZeroState& state) {
    CommandList* list = state.timeline.FindList(*given.phCommandList);
    if (list == nullptr) return;
    state.timeline.BeforeOtherAppend(*list, *given.phSignalEvent, WaitsOf(given));
    is_captured = !CommandTimeline::KeeperOf(*list).is_immediate();
    if (is_captured) WarnOfUntracedCall(CallOfThisThread().name + std::string(" within a graph"));
  });
  if (!is_captured) BeginRuns(HandlesOf(given));
}

template <typename Arguments>
void AfterRuns(LevelZeroState& state, Arguments& given, ze_result_t status) {
  EndTimedCall();
  EndRuns(state, HandlesOf(given), status);
}

template <typename Arguments>
LevelZeroHook HookOfAppendedRuns(const char* call) {
  return {call, BeforeAppendRuns<Arguments>, WithStatus<AfterRuns<Arguments>>};
}

}  // namespace

void AddExecutionHooks(LevelZeroHooks& hooks) {
  hooks.push_back(
      {"zeCommandQueueExecuteCommandLists", BeforeExecuteLists, WithStatus<AfterRuns<ExecuteArguments>>});
  hooks.push_back(HookOfAppendedRuns<newer::AppendLists>("zeCommandListImmediateAppendCommandListsExp"));
  hooks.push_back(HookOfAppendedRuns<newer::AppendListsWithParameters>(
      "zeCommandListImmediateAppendCommandListsWithParameters"));
  hooks.push_back(HookOfAppendedRuns<newer::AppendGraph>("zeCommandListAppendGraphExt"));
  hooks.push_back(HookOfAppendedRuns<newer::AppendGraph>("zeCommandListAppendGraphExp"));
}

}  // namespace xprof::tracer
