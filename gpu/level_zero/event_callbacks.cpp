// The callbacks for the app's events and their pools, and for the calls that wait for a device.
#include "gpu/level_zero/tracer.h"

namespace xprof::tracer {
namespace {

// A pool that is shared with other processes, or has an extension, may not allow more flags.
bool CanHoldTimestamps(const ze_event_pool_desc_t& pool) {
  return pool.pNext == nullptr && (pool.flags & ~kTimestampPoolFlags) == 0;
}

void BeforePoolCreate(LevelZeroState& /*state*/, ze_event_pool_create_params_t& given) {
  std::optional<ze_event_pool_desc_t>& replacement = CallOfThisThread().pool_with_timestamps;
  replacement.reset();
  const ze_event_pool_desc_t* original = *given.pdesc;
  if (original == nullptr || !CanHoldTimestamps(*original)) return;

  replacement = *original;
  replacement->flags = kTimestampPoolFlags;
  *given.pdesc = &*replacement;
}

void AfterPoolCreate(LevelZeroState& state, ze_event_pool_create_params_t& given) {
  if (CallOfThisThread().pool_with_timestamps) state.pools_with_timestamps.insert(**given.pphEventPool);
}

void BeforePoolDestroy(LevelZeroState& state, ze_event_pool_destroy_params_t& given) {
  state.pools_with_timestamps.erase(*given.phEventPool);
}

void AfterEventCreate(LevelZeroState& state, ze_event_create_params_t& given) {
  const bool has_timestamps = state.pools_with_timestamps.count(*given.phEventPool) != 0;
  state.timeline.AfterEventCreate(**given.pphEvent, has_timestamps);
}

void BeforeEventHostReset(LevelZeroState& state, ze_event_host_reset_params_t& given) {
  state.timeline.BeforeEventHostReset(*given.phEvent);
}

void BeforeEventDestroy(LevelZeroState& state, ze_event_destroy_params_t& given) {
  state.timeline.BeforeEventDestroy(*given.phEvent);
}

void SaveTimestampsOf(ze_event_handle_t event, ze_command_list_handle_t handle, LevelZeroState& state) {
  CommandList* list = state.timeline.FindList(handle);
  if (list != nullptr) state.timeline.BeforeAppendedEventChange(*list, event);
}

void BeforeAppendReset(LevelZeroState& state, ze_command_list_append_event_reset_params_t& given) {
  SaveTimestampsOf(*given.phEvent, *given.phCommandList, state);
}

void BeforeAppendSignal(LevelZeroState& state, ze_command_list_append_signal_event_params_t& given) {
  SaveTimestampsOf(*given.phEvent, *given.phCommandList, state);
}

void BeforeAppendBarrier(LevelZeroState& state, ze_command_list_append_barrier_params_t& given) {
  SaveTimestampsOf(*given.phSignalEvent, *given.phCommandList, state);
}

void BeforeQueueWait(LevelZeroState& /*state*/, ze_command_queue_synchronize_params_t& /*given*/) {
  BeginTimedCall("zeCommandQueueSynchronize", purpose::kSynchronization);
}

void BeforeEventWait(LevelZeroState& /*state*/, ze_event_host_synchronize_params_t& /*given*/) {
  BeginTimedCall("zeEventHostSynchronize", purpose::kSynchronization);
}

void BeforeFenceWait(LevelZeroState& /*state*/, ze_fence_host_synchronize_params_t& /*given*/) {
  BeginTimedCall("zeFenceHostSynchronize", purpose::kSynchronization);
}

// Wherever the app learns that work is done, we read that work, because the app may exit or crash next.
template <typename Arguments>
void WaitEpilogue(Arguments* /*given*/, ze_result_t /*status*/, void* /*tracer_data*/, void** /*call_data*/) {
  WithLevelZeroState([](LevelZeroState& state) {
    EndTimedCall();
    state.timeline.ReadFinished();
  });
}

template <typename Arguments>
void QueryEpilogue(Arguments* /*given*/, ze_result_t status, void* /*tracer_data*/, void** /*call_data*/) {
  if (status != ZE_RESULT_SUCCESS) return;
  WithLevelZeroState([](LevelZeroState& state) { state.timeline.ReadFinished(); });
}

}  // namespace

void HookEvents(ze_callbacks_t& prologues, ze_callbacks_t& epilogues) {
  prologues.EventPool.pfnCreateCb = Prologue<BeforePoolCreate>;
  epilogues.EventPool.pfnCreateCb = EpilogueOfSuccess<AfterPoolCreate>;
  prologues.EventPool.pfnDestroyCb = Prologue<BeforePoolDestroy>;

  epilogues.Event.pfnCreateCb = EpilogueOfSuccess<AfterEventCreate>;
  prologues.Event.pfnHostResetCb = Prologue<BeforeEventHostReset>;
  prologues.Event.pfnDestroyCb = Prologue<BeforeEventDestroy>;
  prologues.CommandList.pfnAppendEventResetCb = Prologue<BeforeAppendReset>;
  prologues.CommandList.pfnAppendSignalEventCb = Prologue<BeforeAppendSignal>;
  prologues.CommandList.pfnAppendBarrierCb = Prologue<BeforeAppendBarrier>;

  prologues.CommandQueue.pfnSynchronizeCb = Prologue<BeforeQueueWait>;
  prologues.Event.pfnHostSynchronizeCb = Prologue<BeforeEventWait>;
  prologues.Fence.pfnHostSynchronizeCb = Prologue<BeforeFenceWait>;
  epilogues.CommandQueue.pfnSynchronizeCb = WaitEpilogue;
  epilogues.Event.pfnHostSynchronizeCb = WaitEpilogue;
  epilogues.Fence.pfnHostSynchronizeCb = WaitEpilogue;
  epilogues.Event.pfnQueryStatusCb = QueryEpilogue;
  epilogues.Fence.pfnQueryStatusCb = QueryEpilogue;
}

}  // namespace xprof::tracer
