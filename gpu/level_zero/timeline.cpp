// What the timeline does with the app's events, and with the commands that are appended.
#include "gpu/level_zero/timeline.h"

#include "target/base/posix.h"

namespace xprof::tracer {

void CommandTimeline::AfterEventCreate(ze_event_handle_t event, EventKind kind) {
  BeforeEventDestroy(event);  // The pool of an earlier event with this handle may have gone without it.
  app_events_[event].kind = kind;
}

// The app may use the event again, or exit, before our barrier behind the command is done.
void CommandTimeline::AfterEventWait(ze_event_handle_t event) {
  AppEvent* known = FindEventWithTimestamps(event);
  if (known != nullptr && known->kind.is_counter_based) reader_.ReadHolderForTheLastTime(event, *known);
}

void CommandTimeline::BeforeEventHostReset(ze_event_handle_t event) {
  AppEvent* known = FindEventWithTimestamps(event);
  if (known == nullptr) return;
  reader_.ReadHolderForTheLastTime(event, *known);
  known->may_be_signalled = false;
}

void CommandTimeline::BeforeEventHostSignal(ze_event_handle_t event) {
  AppEvent* known = FindEventWithTimestamps(event);
  if (known == nullptr) return;
  reader_.ReadHolderForTheLastTime(event, *known);
  known->may_be_signalled = true;
}

void CommandTimeline::BeforeEventDestroy(ze_event_handle_t event) {
  BeforeEventHostReset(event);
  app_events_.erase(event);
}

std::optional<ListedCommand> CommandTimeline::BeforeAppend(CommandList& list, ze_event_handle_t& signal_event,
                                                           WaitList waits) {
  JoinCaptureOf(waits, list);
  RescueTimestampsIn(signal_event, list, waits);

  ListedCommand command;
  command.apps_event = signal_event;
  command.device = list.device;
  command.timing = ChooseTiming(list, signal_event);
  if (KeeperOf(list).is_immediate()) command.submitted = RecentClockPair(*list.device);
  if (NeedsOwnEvent(list, command)) {
    const std::optional<TimestampEvent> own_event = TakeOwnEvent(list);
    if (!own_event) return std::nullopt;
    command.own_event = *own_event;
  }

  if (command.timing == Timing::kBrackets) {
    // The app may replace the events that a mutable command waits for, and ours would go on waiting for them.
    if (list.next_command_id) waits = {};
    ze_.zeCommandListAppendWriteGlobalTimestamp(list.handle, &command.own_event.copy->global.kernelStart,
                                                /*hSignalEvent=*/nullptr, waits.count, waits.events);
  }
  // This comes last, so that no failure of ours can leave the app's event without anything to signal it.
  const bool signals_own_event = command.timing == Timing::kOwnEvent || command.timing == Timing::kRelay;
  if (signals_own_event) signal_event = command.own_event.handle;
  return command;
}

// A barrier waits for all that is before it, and so needs no event of ours that would have to stay signalled.
ListedCommand& CommandTimeline::AfterAppend(CommandList& list, const ListedCommand& command) {
  ze_event_handle_t own_event = command.own_event.handle;
  if (command.timing == Timing::kRelay) AppendBarrier(list, command.apps_event);
  if (command.timing == Timing::kAppsEvent && own_event != nullptr) AppendBarrier(list, own_event);
  if (command.timing == Timing::kBrackets) {
    if (!list.traits.is_in_order) AppendBarrier(list);
    ze_.zeCommandListAppendWriteGlobalTimestamp(list.handle, &command.own_event.copy->global.kernelEnd,
                                                own_event, /*numWaitEvents=*/0, /*phWaitEvents=*/nullptr);
  }
  return Keep(list, command);
}

void CommandTimeline::AfterFailedAppend(CommandList& list, const ListedCommand& command) {
  // The device still writes the first bracket to that event's memory.
  if (command.timing != Timing::kBrackets) own_events_.Return(list.context, command.own_event);
}

void CommandTimeline::BeforeOtherAppend(CommandList& list, ze_event_handle_t changed_event, WaitList waits) {
  JoinCaptureOf(waits, list);
  if (changed_event == nullptr) return;
  const bool is_of_interest =
      list.captured_into != nullptr || FindEventWithTimestamps(changed_event) != nullptr;
  if (!is_of_interest) return;

  RescueTimestampsIn(changed_event, list, waits);
  ListedCommand change;
  change.timing = Timing::kEventChange;
  change.apps_event = changed_event;
  Keep(list, change);
}

// Asking the driver takes a system call. In this long, the two clocks drift by about a microsecond at most.
ClockPair CommandTimeline::RecentClockPair(TimedDevice& device) const {
  constexpr uint64_t kPairLifeNs = 10 * kMillisecond;
  if (NowNs() < device.next_pair_ns) return device.latest_pair;

  ClockPair pair;
  uint64_t host_time_of_driver = 0;  // Unused, because the specification does not name its clock.
  const ze_result_t status =
      ze_.zeDeviceGetGlobalTimestamps(device.handle, &host_time_of_driver, &pair.device_ticks);
  const uint64_t now_ns = NowNs();
  if (status == ZE_RESULT_SUCCESS) pair.host_ns = now_ns;

  device.latest_pair = pair;
  device.next_pair_ns = now_ns + kPairLifeNs;
  return pair;
}

std::optional<TimestampEvent> CommandTimeline::TakeOwnEvent(const CommandList& list) {
  const std::optional<TimestampEvent> event = own_events_.Take(list.context);
  if (!event) sink_.OnFailure("the Level Zero driver gave no more timestamp events");
  return event;
}

void CommandTimeline::AppendBarrier(const CommandList& list, ze_event_handle_t signal_event) {
  ze_.zeCommandListAppendBarrier(list.handle, signal_event, /*numWaitEvents=*/0, /*phWaitEvents=*/nullptr);
}

AppEvent* CommandTimeline::FindEventWithTimestamps(ze_event_handle_t event) {
  if (event == nullptr) return nullptr;
  const auto found = app_events_.find(event);
  return found != app_events_.end() && found->second.kind.has_timestamps() ? &found->second : nullptr;
}

Timing CommandTimeline::ChooseTiming(const CommandList& list, ze_event_handle_t event) const {
  if (event == nullptr) return Timing::kOwnEvent;
  const auto found = app_events_.find(event);
  const EventKind kind = found != app_events_.end() ? found->second.kind : EventKind();

  // Inside a graph, the host cannot count on seeing the app's events.
  const bool can_be_read = kind.has_timestamps() && list.traits.runs_kernels && list.captured_into == nullptr;
  // In order, a barrier costs little. It saves a rescue, and on a kernel the timestamps that we have added
  // would make the app's own zeEventQueryStatus wait.
  const bool is_relay_better =
      list.traits.is_in_order && !list.next_command_id && kind.timestamps == EventTimestamps::kAddedByUs;
  if (can_be_read && !is_relay_better) return Timing::kAppsEvent;

  const bool is_unread_by_app =
      kind.timestamps == EventTimestamps::kNone || kind.timestamps == EventTimestamps::kAddedByUs;
  // The driver refuses this, and the app must get its error.
  const bool is_invalid = kind.is_counter_based && !list.traits.is_in_order;
  // The app may give a mutable command another event, which a barrier of ours would not learn.
  const bool may_be_moved = is_unread_by_app && !is_invalid && !list.next_command_id;
  return may_be_moved ? Timing::kRelay : Timing::kBrackets;
}

// An app's event that may be signalled already cannot tell when this command is done. Asking a counter-based
// one makes some GPUs finish all their work first. A barrier of ours has neither fault.
bool CommandTimeline::NeedsOwnEvent(const CommandList& list, const ListedCommand& command) {
  if (command.timing != Timing::kAppsEvent) return true;
  const AppEvent& event = app_events_[command.apps_event];
  return list.is_immediate() && (event.may_be_signalled || event.kind.is_counter_based);
}

// Before something is appended that changes the event. It adds a rescue only if timestamps would be lost.
void CommandTimeline::RescueTimestampsIn(ze_event_handle_t event, CommandList& list, WaitList waits) {
  AppEvent* known = FindEventWithTimestamps(event);
  if (known == nullptr) return;
  const bool is_holder_read = reader_.ReadHolderIfFinished(*known);

  const CommandList& keeper = KeeperOf(list);
  if (!keeper.is_immediate()) {
    // It runs later, so what counts is whether some command may have just signalled the event by then.
    const auto earlier_change = keeper.changed_events.find(event);
    const bool is_needed = earlier_change != keeper.changed_events.end()
                               ? earlier_change->second
                               : !is_holder_read || known->last_regular_list != nullptr;
    if (is_needed) AppendRescue(event, list, waits);
    return;
  }
  if (is_holder_read) return;

  // Nothing orders two uses of a counter-based event, and they do not share their memory for timestamps.
  CommandList& holders_list = *known->list_of_holder;
  if (known->kind.is_counter_based && KeeperOf(holders_list).is_immediate()) {
    AppendRescue(event, holders_list, WaitList());
  } else {
    AppendRescue(event, list, waits);
  }
  // The app's call may take long, and the polling thread must not read the event meanwhile.
  if (known->holder != nullptr) reader_.ReadHolderForTheLastTime(event, *known);
}

void CommandTimeline::AppendRescue(ze_event_handle_t event, CommandList& list, WaitList waits) {
  // The driver's kernel would take the id that is meant for the app's.
  if (!list.traits.runs_kernels || list.next_command_id) return;
  const std::optional<TimestampEvent> own_event = TakeOwnEvent(list);
  if (!own_event) return;

  // A wait for the event itself would hang if the host has reset it. A barrier cannot.
  AppendBarrier(list);
  const ze_result_t status = ze_.zeCommandListAppendQueryKernelTimestamps(
      list.handle, /*numEvents=*/1, &event, own_event->copy, /*pOffsets=*/nullptr, own_event->handle,
      waits.count, waits.events);
  if (status != ZE_RESULT_SUCCESS) {
    own_events_.Return(list.context, *own_event);
    return;
  }
  AppendBarrier(list);  // The change must not overtake the copy.

  ListedCommand rescue;
  rescue.timing = Timing::kRescue;
  rescue.apps_event = event;
  rescue.own_event = *own_event;
  Keep(list, rescue);
}

ListedCommand& CommandTimeline::Keep(CommandList& list, const ListedCommand& command) {
  CommandList& keeper = KeeperOf(list);
  ListedCommand& kept = keeper.commands.emplace_back(command);
  if (keeper.is_immediate()) {
    reader_.Follow(keeper, kept);
    return kept;
  }

  const bool leaves_timestamps = command.timing == Timing::kAppsEvent;
  if (command.apps_event != nullptr) keeper.changed_events[command.apps_event] = leaves_timestamps;
  if (leaves_timestamps) app_events_[command.apps_event].last_regular_list = &keeper;
  return kept;
}

}  // namespace xprof::tracer
