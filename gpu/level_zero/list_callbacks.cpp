// The callbacks for the life of a command list: its creation, its executions and its end.
#include <algorithm>

#include "gpu/level_zero/tracer.h"

namespace xprof::tracer {
namespace {

using ExecuteArguments = ze_command_queue_execute_command_lists_params_t;

void AfterCreateRegular(LevelZeroState& state, ze_command_list_create_params_t& given) {
  state.timeline.AfterListCreate(**given.pphCommandList, ListKind::kRegular, *given.phContext,
                                 *given.phDevice);
}

void AfterCreateImmediate(LevelZeroState& state, ze_command_list_create_immediate_params_t& given) {
  state.timeline.AfterListCreate(**given.pphCommandList, ListKind::kImmediate, *given.phContext,
                                 *given.phDevice);
}

void BeforeClose(LevelZeroState& state, ze_command_list_close_params_t& given) {
  CommandList* list = state.timeline.FindList(*given.phCommandList);
  if (list != nullptr) state.timeline.BeforeListClose(*list);
}

void BeforeReset(LevelZeroState& state, ze_command_list_reset_params_t& given) {
  CommandList* list = state.timeline.FindList(*given.phCommandList);
  if (list != nullptr) state.timeline.BeforeListReset(*list);
}

void BeforeDestroy(LevelZeroState& state, ze_command_list_destroy_params_t& given) {
  CommandList* list = state.timeline.FindList(*given.phCommandList);
  if (list != nullptr) state.timeline.BeforeListDestroy(*list);
}

void BeforeContextDestroy(LevelZeroState& state, ze_context_destroy_params_t& given) {
  state.timeline.BeforeContextDestroy(*given.phContext);
}

void MarkExecuted(LevelZeroState& state, const ze_command_list_handle_t* handles, uint32_t count) {
  const uint64_t call_start_ns = CallOfThisThread().timed_call.call_start_ns;
  for (uint32_t index = 0; index < count; ++index) {
    CommandList* list = state.timeline.FindList(handles[index]);
    if (list != nullptr) state.timeline.AfterExecute(*list, call_start_ns);
  }
}

// Executes the first lists of the app's call, and removes them from its arguments.
bool ExecuteFirstLists(LevelZeroState& state, ExecuteArguments& given, uint32_t count) {
  ze_command_list_handle_t* handles = *given.pphCommandLists;
  const ze_result_t status = level_zero_loader.zeCommandQueueExecuteCommandLists(*given.phCommandQueue, count,
                                                                                 handles, /*hFence=*/nullptr);
  if (status != ZE_RESULT_SUCCESS) return false;

  MarkExecuted(state, handles, count);
  *given.pphCommandLists += count;
  *given.pnumCommandLists -= count;
  return true;
}

bool IsRepeatedAt(const ze_command_list_handle_t* handles, uint32_t index) {
  return std::count(handles, handles + index, handles[index]) > 0;
}

// A list that the call names twice has to be read between its two runs. So everything before the second
// mention is executed here, and the app's call goes on with the rest.
void BeforeExecuteLists(LevelZeroState& state, ExecuteArguments& given) {
  BeginTimedCall("zeCommandQueueExecuteCommandLists", purpose::kSynchronization);
  if (*given.pphCommandLists == nullptr) return;

  uint32_t index = 0;
  while (index < *given.pnumCommandLists) {
    if (IsRepeatedAt(*given.pphCommandLists, index)) {
      if (!ExecuteFirstLists(state, given, index)) return;
      index = 0;
    }

    CommandList* list = state.timeline.FindList((*given.pphCommandLists)[index]);
    if (list != nullptr) state.timeline.BeforeExecute(*list);
    ++index;
  }
}

void AfterExecuteLists(LevelZeroState& state, ExecuteArguments& given, ze_result_t status) {
  EndTimedCall();
  if (status == ZE_RESULT_SUCCESS) MarkExecuted(state, *given.pphCommandLists, *given.pnumCommandLists);
}

}  // namespace

void HookLists(ze_callbacks_t& prologues, ze_callbacks_t& epilogues) {
  epilogues.CommandList.pfnCreateCb = EpilogueOfSuccess<AfterCreateRegular>;
  epilogues.CommandList.pfnCreateImmediateCb = EpilogueOfSuccess<AfterCreateImmediate>;
  prologues.CommandList.pfnCloseCb = Prologue<BeforeClose>;
  prologues.CommandList.pfnResetCb = Prologue<BeforeReset>;
  prologues.CommandList.pfnDestroyCb = Prologue<BeforeDestroy>;
  prologues.Context.pfnDestroyCb = Prologue<BeforeContextDestroy>;

  prologues.CommandQueue.pfnExecuteCommandListsCb = Prologue<BeforeExecuteLists>;
  epilogues.CommandQueue.pfnExecuteCommandListsCb = Epilogue<AfterExecuteLists>;
}

}  // namespace xprof::tracer
