// The callbacks for the life of a command list or a graph: its creation, its capture and its end.
#include "gpu/level_zero/devices.h"
#include "gpu/level_zero/hooks.h"
#include "gpu/level_zero/newer_api.h"

namespace xprof::tracer {
namespace {

void AfterCreateRegular(LevelZeroState& state, ze_command_list_create_params_t& given) {
  const ze_command_list_desc_t& description = **given.pdesc;
  ListTraits traits;
  traits.kind = ListKind::kRegular;
  traits.is_in_order = (description.flags & newer::kListIsInOrder) != 0;
  traits.runs_kernels = RunsKernels(level_zero_loader, *given.phDevice, description.commandQueueGroupOrdinal);
  state.timeline.AfterListCreate(**given.pphCommandList, traits, *given.phContext, *given.phDevice);
}

void AfterCreateImmediate(LevelZeroState& state, ze_command_list_create_immediate_params_t& given) {
  const ze_command_queue_desc_t& description = **given.paltdesc;
  ListTraits traits;
  traits.kind = ListKind::kImmediate;
  traits.is_in_order = (description.flags & newer::kQueueIsInOrder) != 0;
  traits.runs_kernels = RunsKernels(level_zero_loader, *given.phDevice, description.ordinal);
  state.timeline.AfterListCreate(**given.pphCommandList, traits, *given.phContext, *given.phDevice);
}

template <typename Arguments>
void AfterCopyCreate(LevelZeroState& state, Arguments& given) {
  state.timeline.AfterCopyCreate(**given.ppgiven, *given.phandle);
}

// Passes the list that is the call's first argument to a method of the timeline.
template <auto Method>
void TellTimeline(LevelZeroState& state, newer::OnHandle& given) {
  CommandList* list = state.timeline.FindList(*given.phandle);
  if (list != nullptr) (state.timeline.*Method)(*list);
}

template <typename Arguments>
void AfterCaptureEnd(LevelZeroState& state, Arguments& given, ze_result_t status) {
  CommandList* list = state.timeline.FindList(*given.phandle);
  if (list == nullptr) return;
  // An app that captures into a graph of its own need not ask for it back.
  const void* graph = *given.ppgiven != nullptr ? **given.ppgiven : list->apps_graph;
  state.timeline.AfterCaptureEnd(*list, status == ZE_RESULT_SUCCESS ? graph : nullptr);
}

void AfterCaptureIntoGraphBegin(LevelZeroState& state, newer::AppendGraph& given) {
  CommandList* list = state.timeline.FindList(*given.phCommandList);
  if (list == nullptr) return;
  state.timeline.AfterCaptureBegin(*list);
  list->apps_graph = *given.phGraph;
}

// Waits until the list has been read, and then passes its handle to a method of the timeline.
template <auto Method>
void BeforeListEnds(void* arguments, ze_result_t /*status*/) {
  const void* handle = *static_cast<newer::OnHandle*>(arguments)->phandle;
  AwaitTimeline(kDeviceTimeoutNs, [handle](CommandTimeline& timeline) { return timeline.IsAtRest(handle); });
  WithLevelZeroState([handle](LevelZeroState& state) { (state.timeline.*Method)(handle); });
}

void BeforeContextDestroy(void* arguments, ze_result_t /*status*/) {
  ze_context_handle_t context = *static_cast<ze_context_destroy_params_t*>(arguments)->phContext;
  AwaitTimeline(kDeviceTimeoutNs,
                [context](CommandTimeline& timeline) { return timeline.IsContextAtRest(context); });
  WithLevelZeroState([context](LevelZeroState& state) {
    state.timeline.BeforeContextDestroy(context);
    StopMeasuringThrough(context);
  });
}

}  // namespace

void AddListHooks(LevelZeroHooks& hooks) {
  using newer::GivesHandle;
  using newer::GivesHandleLast;
  hooks.push_back({"zeCommandListCreate", nullptr, OnSuccess<AfterCreateRegular>});
  hooks.push_back({"zeCommandListCreateImmediate", nullptr, OnSuccess<AfterCreateImmediate>});
  hooks.push_back({"zeCommandListCreateCloneExp", nullptr, OnSuccess<AfterCopyCreate<GivesHandle>>});
  hooks.push_back({"zeCommandListClose", Always<TellTimeline<&CommandTimeline::BeforeListClose>>, nullptr});
  hooks.push_back({"zeCommandListReset", BeforeListEnds<&CommandTimeline::BeforeListReset>, nullptr});
  for (const char* call : {"zeCommandListDestroy", "zeGraphDestroyExt", "zeGraphDestroyExp",
                           "zeExecutableGraphDestroyExt", "zeExecutableGraphDestroyExp"}) {
    hooks.push_back({call, BeforeListEnds<&CommandTimeline::BeforeListDestroy>, nullptr});
  }
  hooks.push_back({"zeContextDestroy", BeforeContextDestroy, nullptr});

  // Each call of graphs has a standard form, Ext, and Intel's earlier one, Exp.
  for (const char* call : {"zeCommandListBeginGraphCaptureExt", "zeCommandListBeginGraphCaptureExp"}) {
    hooks.push_back({call, nullptr, OnSuccess<TellTimeline<&CommandTimeline::AfterCaptureBegin>>});
  }
  for (const char* call :
       {"zeCommandListBeginCaptureIntoGraphExt", "zeCommandListBeginCaptureIntoGraphExp"}) {
    hooks.push_back({call, nullptr, OnSuccess<AfterCaptureIntoGraphBegin>});
  }
  const LevelZeroCallback before_end = Always<TellTimeline<&CommandTimeline::BeforeCaptureEnd>>;
  hooks.push_back(
      {"zeCommandListEndGraphCaptureExt", before_end, WithStatus<AfterCaptureEnd<GivesHandleLast>>});
  hooks.push_back({"zeCommandListEndGraphCaptureExp", before_end, WithStatus<AfterCaptureEnd<GivesHandle>>});
  hooks.push_back({"zeGraphInstantiateExt", nullptr, OnSuccess<AfterCopyCreate<GivesHandleLast>>});
  hooks.push_back({"zeCommandListInstantiateGraphExp", nullptr, OnSuccess<AfterCopyCreate<GivesHandle>>});
}

}  // namespace xprof::tracer
