// The callbacks for the app's events and their pools, and for the calls that wait for a device.
#include "gpu/level_zero/hooks.h"
#include "gpu/level_zero/newer_api.h"

namespace xprof::tracer {
namespace {

// Pools and events.

EventKind KindOfEventsIn(const ze_event_pool_desc_t& pool) {
  constexpr uint32_t kTimestampFlags = ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | newer::kPoolHasMappedTimestamps;
  EventKind kind;
  kind.timestamps =
      (pool.flags & kTimestampFlags) != 0 ? EventTimestamps::kAskedByApp : EventTimestamps::kNone;

  const auto* extension = static_cast<const newer::Extension*>(pool.pNext);
  for (; extension != nullptr; extension = extension->pNext) {
    if (extension->stype == newer::kCounterBasedPoolType) kind.is_counter_based = true;
  }
  return kind;
}

// A pool that is shared with other processes, or has an extension, may not allow more flags.
bool CanTakeMoreFlags(const ze_event_pool_desc_t& pool) {
  return pool.pNext == nullptr && (pool.flags & ~kTimestampPoolFlags) == 0;
}

void BeforePoolCreate(LevelZeroState& /*state*/, ze_event_pool_create_params_t& given) {
  LevelZeroCall& call = CallOfThisThread();
  const ze_event_pool_desc_t* original = *given.pdesc;
  if (original == nullptr) return;
  call.kind_of_events = KindOfEventsIn(*original);
  if (!CanTakeMoreFlags(*original)) return;

  if (!call.kind_of_events.has_timestamps()) call.kind_of_events.timestamps = EventTimestamps::kAddedByUs;
  call.pool_with_timestamps = *original;
  call.pool_with_timestamps.flags = kTimestampPoolFlags;
  *given.pdesc = &call.pool_with_timestamps;
}

void AfterPoolCreate(LevelZeroState& state, ze_event_pool_create_params_t& given) {
  state.pools[**given.pphEventPool] = CallOfThisThread().kind_of_events;
}

void BeforePoolDestroy(LevelZeroState& state, ze_event_pool_destroy_params_t& given) {
  state.pools.erase(*given.phEventPool);
}

void AfterEventCreate(LevelZeroState& state, ze_event_create_params_t& given) {
  const auto pool = state.pools.find(*given.phEventPool);
  state.timeline.AfterEventCreate(**given.pphEvent, pool != state.pools.end() ? pool->second : EventKind());
}

void AfterCounterEventCreate(LevelZeroState& state, newer::CounterEventCreate& given) {
  const newer::CounterEventDescription* description = *given.pdesc;
  const bool has_timestamps =
      description != nullptr && (description->flags & newer::kCounterEventHasTimestamps) != 0;
  const EventTimestamps timestamps = has_timestamps ? EventTimestamps::kAskedByApp : EventTimestamps::kNone;
  state.timeline.AfterEventCreate(**given.pphEvent, {timestamps, /*is_counter_based=*/true});
}

void AfterIntelCounterEventCreate(LevelZeroState& state, newer::IntelCounterEventCreate& given) {
  state.timeline.AfterEventCreate(**given.pphEvent, {EventTimestamps::kNone, /*is_counter_based=*/true});
}

void BeforeEventHostReset(LevelZeroState& state, ze_event_host_reset_params_t& given) {
  state.timeline.BeforeEventHostReset(*given.phEvent);
}

void BeforeEventHostSignal(LevelZeroState& state, ze_event_host_signal_params_t& given) {
  state.timeline.BeforeEventHostSignal(*given.phEvent);
}

void BeforeEventDestroy(LevelZeroState& state, ze_event_destroy_params_t& given) {
  state.timeline.BeforeEventDestroy(*given.phEvent);
}

// Appends that are no work, and use events.

void BeforeOtherAppend(LevelZeroState& state, ze_command_list_handle_t handle,
                       ze_event_handle_t changed_event, WaitList waits) {
  CommandList* list = state.timeline.FindList(handle);
  if (list != nullptr) state.timeline.BeforeOtherAppend(*list, changed_event, waits);
}

template <typename Arguments>
void BeforeEventChange(LevelZeroState& state, Arguments& given) {
  BeforeOtherAppend(state, *given.phCommandList, *given.phEvent, WaitList());
}

template <typename Arguments>
void BeforeSignallingAppend(LevelZeroState& state, Arguments& given) {
  BeforeOtherAppend(state, *given.phCommandList, *given.phSignalEvent, WaitsOf(given));
}

void BeforeAppendWait(LevelZeroState& state, ze_command_list_append_wait_on_events_params_t& given) {
  BeforeOtherAppend(state, *given.phCommandList, /*changed_event=*/nullptr,
                    {*given.pnumEvents, *given.pphEvents});
}

// Waits of the host.

void BeforeHostWait(LevelZeroState& /*state*/, newer::OnHandle& /*given*/) {
  BeginTimedCall(purpose::kSynchronization);
}

// Wherever the app learns that work is done, we read that work, because the app may exit or crash next.
void AfterHostWait(LevelZeroState& state, newer::OnHandle& /*given*/) {
  EndTimedCall();
  state.timeline.ReadFinished();
}

void AfterEventWait(LevelZeroState& state, ze_event_host_synchronize_params_t& given, ze_result_t status) {
  EndTimedCall();
  if (status == ZE_RESULT_SUCCESS) state.timeline.AfterEventWait(*given.phEvent);
  state.timeline.ReadFinished();
}

void AfterEventQuery(LevelZeroState& state, ze_event_query_status_params_t& given) {
  state.timeline.AfterEventWait(*given.phEvent);
  state.timeline.ReadFinished();
}

void AfterFenceQuery(LevelZeroState& state, newer::OnHandle& /*given*/) { state.timeline.ReadFinished(); }

}  // namespace

void AddEventHooks(LevelZeroHooks& hooks) {
  const auto before = [&hooks](const char* call, LevelZeroCallback prologue) {
    hooks.push_back({call, prologue, nullptr});
  };
  const auto after = [&hooks](const char* call, LevelZeroCallback epilogue) {
    hooks.push_back({call, nullptr, epilogue});
  };

  hooks.push_back({"zeEventPoolCreate", Always<BeforePoolCreate>, OnSuccess<AfterPoolCreate>});
  before("zeEventPoolDestroy", Always<BeforePoolDestroy>);
  after("zeEventCreate", OnSuccess<AfterEventCreate>);
  after("zeEventCounterBasedCreate", OnSuccess<AfterCounterEventCreate>);
  after("zexCounterBasedEventCreate2", OnSuccess<AfterCounterEventCreate>);
  after("zexCounterBasedEventCreate", OnSuccess<AfterIntelCounterEventCreate>);
  before("zeEventHostReset", Always<BeforeEventHostReset>);
  before("zeEventHostSignal", Always<BeforeEventHostSignal>);
  before("zeEventDestroy", Always<BeforeEventDestroy>);

  before("zeCommandListAppendEventReset",
         Always<BeforeEventChange<ze_command_list_append_event_reset_params_t>>);
  before("zeCommandListAppendSignalEvent",
         Always<BeforeEventChange<ze_command_list_append_signal_event_params_t>>);
  before("zeCommandListAppendWaitOnEvents", Always<BeforeAppendWait>);
  before("zeCommandListAppendBarrier",
         Always<BeforeSignallingAppend<ze_command_list_append_barrier_params_t>>);
  before("zeCommandListAppendWriteGlobalTimestamp", Always<BeforeSignallingAppend<newer::Append<1>>>);
  before("zeCommandListAppendQueryKernelTimestamps", Always<BeforeSignallingAppend<newer::Append<4>>>);
  for (const char* call :
       {"zeCommandListAppendMemoryRangesBarrier", "zeCommandListAppendHostFunction",
        "zeCommandListAppendSignalExternalSemaphoreExt", "zeCommandListAppendWaitExternalSemaphoreExt"}) {
    before(call, Always<BeforeSignallingAppend<newer::Append<3>>>);
  }

  for (const char* call : {"zeCommandQueueSynchronize", "zeCommandListHostSynchronize", "zeDeviceSynchronize",
                           "zeFenceHostSynchronize"}) {
    hooks.push_back({call, Always<BeforeHostWait>, Always<AfterHostWait>});
  }
  hooks.push_back({"zeEventHostSynchronize", Always<BeforeHostWait>, WithStatus<AfterEventWait>});
  after("zeEventQueryStatus", OnSuccess<AfterEventQuery>);
  after("zeFenceQueryStatus", OnSuccess<AfterFenceQuery>);
}

}  // namespace xprof::tracer
