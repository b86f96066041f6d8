#include "gpu/level_zero/timeline.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "gpu/common/level_zero_info.h"
#include "gpu/common/site_labels.h"
#include "gpu/level_zero/devices.h"
#include "target/base/posix.h"

namespace xprof::tracer {
namespace {

// How long we wait for commands whose timestamps are about to be overwritten. There must be a limit: an app
// may run a list again while it is still running, and may even make the first run wait for the host.
constexpr uint64_t kDeviceTimeoutNs = 10 * kSecond;

// Whether the command's timestamps are in the event and nowhere else, and are still needed. Those of a
// regular list are needed at each run.
bool NeedsCopyFrom(ze_event_handle_t event, const CommandList& list, const ListedCommand& command) {
  if (command.signal_event != event || command.source == TimestampSource::kCopy) return false;
  return command.is_pending || !list.is_immediate();
}

}  // namespace

void CommandTimeline::AfterListCreate(ze_command_list_handle_t handle, ListKind kind,
                                      ze_context_handle_t context, ze_device_handle_t device) {
  const KnownDevice& known_device = DeviceOf(device);

  CommandList list;
  list.handle = handle;
  list.context = context;
  list.device = device;
  list.kind = kind;
  list.queue.number = NextQueueNumber();
  list.queue.device = known_device.description;
  list.clock = known_device.clock;
  lists_[handle] = std::move(list);
}

CommandList* CommandTimeline::FindList(ze_command_list_handle_t handle) {
  const auto found = lists_.find(handle);
  return found != lists_.end() ? &found->second : nullptr;
}

void CommandTimeline::BeforeListClose(CommandList& list) {
  if (list.is_immediate() || list.commands.empty() || list.end_marker) return;
  const std::optional<TimestampEvent> end_marker = TakeOwnEvent(list);
  if (!end_marker) return;
  list.end_marker = end_marker;

  for (ListedCommand& command : list.commands) {
    const bool is_only_in_apps_event =
        command.source != TimestampSource::kCopy && !command.signals_own_event();
    if (is_only_in_apps_event) AppendCopyOfTimestamps(list, command);
  }
  AppendBarrier(list, end_marker->handle);
}

void CommandTimeline::BeforeListReset(CommandList& list) {
  reader_.ReadFinished(list, kDeviceTimeoutNs);

  for (const TimestampEvent& event : list.relay_sources) own_events_.Return(list.context, event);
  for (ListedCommand& command : list.commands) {
    reader_.CountAsLost(command);
    own_events_.Return(list.context, command.own_event);
  }
  if (list.end_marker) own_events_.Return(list.context, *list.end_marker);

  list.relay_sources.clear();
  list.commands.clear();
  list.end_marker.reset();
  list.is_pending = false;
}

void CommandTimeline::BeforeListDestroy(CommandList& list) {
  BeforeListReset(list);
  ze_command_list_handle_t handle = list.handle;  // A copy, since the list is what is erased.
  lists_.erase(handle);
}

void CommandTimeline::BeforeContextDestroy(ze_context_handle_t context) {
  std::vector<CommandList*> lists_of_context;
  for (auto& [handle, list] : lists_) {
    if (list.context == context) lists_of_context.push_back(&list);
  }

  for (CommandList* list : lists_of_context) BeforeListDestroy(*list);
  own_events_.DestroyAll(context);
}

void CommandTimeline::AfterEventCreate(ze_event_handle_t event, bool has_timestamps) {
  if (has_timestamps) {
    events_with_timestamps_.insert(event);
  } else {
    events_with_timestamps_.erase(event);
  }
}

void CommandTimeline::BeforeEventHostReset(ze_event_handle_t event) {
  events_used_since_reset_.erase(event);
  if (!HasTimestamps(event)) return;

  for (auto& [handle, list] : lists_) {
    reader_.ReadFinished(list, kNoWait);
    if (list.is_immediate() || list.is_pending) ReadLastUseOf(event, list);
  }
}

void CommandTimeline::BeforeEventDestroy(ze_event_handle_t event) {
  BeforeEventHostReset(event);
  events_with_timestamps_.erase(event);
}

std::optional<ListedCommand> CommandTimeline::BeforeAppend(CommandList& list,
                                                           ze_event_handle_t& signal_event) {
  const std::optional<TimestampEvent> own_event = TakeOwnEvent(list);
  if (!own_event) return std::nullopt;
  ListedCommand command;
  command.own_event = *own_event;

  if (HasTimestamps(signal_event)) {
    // An event that is signalled already, or that an earlier command is yet to signal, cannot tell when this
    // command is done. The copy, which signals our event, can.
    const bool was_used = events_used_since_reset_.count(signal_event) != 0;
    if (list.is_immediate() && (was_used || reader_.IsSignalled(signal_event, kNoWait))) {
      command.source = TimestampSource::kCopy;
    }
    BeforeAppendedEventChange(list, signal_event);
  } else {
    command.relayed_event = signal_event;
    signal_event = own_event->handle;
  }
  command.signal_event = signal_event;

  if (list.is_immediate()) command.submitted = ReadClocks(list.device);
  return command;
}

void CommandTimeline::AfterAppend(CommandList& list, ListedCommand command) {
  if (command.relayed_event != nullptr) {
    ze_.zeCommandListAppendBarrier(list.handle, command.relayed_event, /*numWaitEvents=*/1,
                                   &command.signal_event);
  }
  if (command.source == TimestampSource::kCopy) AppendCopyOfTimestamps(list, command);

  if (list.is_immediate()) {
    command.is_pending = true;
    sink_.OnPendingChange(1);
  }
  list.commands.push_back(command);
}

void CommandTimeline::AfterFailedAppend(CommandList& list, const ListedCommand& command) {
  own_events_.Return(list.context, command.own_event);
}

void CommandTimeline::BeforeAppendedEventChange(CommandList& list, ze_event_handle_t event) {
  if (!HasTimestamps(event)) return;
  events_used_since_reset_.insert(event);

  for (auto& [handle, earlier_list] : lists_) {
    // A regular list runs at another time than it is filled, and copies its own timestamps at its end.
    const bool are_both_immediate = earlier_list.is_immediate() && list.is_immediate();
    if (&earlier_list != &list && !are_both_immediate) continue;

    // What has finished can be read now, and needs no copy.
    if (earlier_list.is_immediate()) reader_.ReadFinished(earlier_list, kNoWait);
    for (ListedCommand& command : earlier_list.commands) {
      if (!NeedsCopyFrom(event, earlier_list, command)) continue;
      AppendCopyOfTimestamps(list, command);
      AppendBarrier(list);  // The change must not overtake the copy.
    }
  }
}

void CommandTimeline::BeforeExecute(CommandList& list) {
  if (list.is_immediate() || list.commands.empty()) return;
  reader_.ReadFinished(list, kDeviceTimeoutNs);
  const ClockPair submitted = ReadClocks(list.device);

  // Without a marker nothing is timed. Our events are reset all the same, since the app's may wait for them.
  if (list.end_marker) ze_.zeEventHostReset(list.end_marker->handle);
  for (ListedCommand& command : list.commands) {
    reader_.CountAsLost(command);
    command.submitted = submitted;
    *command.own_event.copy = {};
    if (command.signals_own_event()) ze_.zeEventHostReset(command.signal_event);
  }
}

void CommandTimeline::AfterExecute(CommandList& list, uint64_t call_start_ns) {
  if (!list.end_marker) return;
  list.is_pending = true;
  sink_.OnPendingChange(static_cast<int64_t>(list.commands.size()));

  for (ListedCommand& command : list.commands) {
    command.is_pending = true;
    // It counts as queued from this call on. The time of its own call was reported when it was appended.
    command.trace.call_start_ns = call_start_ns;
    command.trace.call_end_ns = call_start_ns;
  }
}

void CommandTimeline::ReadFinished() {
  for (auto& [handle, list] : lists_) reader_.ReadFinished(list, kNoWait);
}

const CommandTimeline::KnownDevice& CommandTimeline::DeviceOf(ze_device_handle_t device) {
  const auto found = devices_.find(device);
  if (found != devices_.end()) return found->second;

  KnownDevice known;
  known.description = DescribeLevelZeroDevice(ze_, device);
  known.clock = DeviceClock(PropertiesOf(ze_, device));
  return devices_.emplace(device, std::move(known)).first->second;
}

std::optional<TimestampEvent> CommandTimeline::TakeOwnEvent(const CommandList& list) {
  const std::optional<TimestampEvent> event = own_events_.Take(list.context);
  if (!event) sink_.OnFailure("the Level Zero driver gave no more timestamp events");
  return event;
}

ClockPair CommandTimeline::ReadClocks(ze_device_handle_t device) const {
  ClockPair pair;
  uint64_t host_time_of_driver = 0;  // Unused, because the specification does not name its clock.
  const ze_result_t status =
      ze_.zeDeviceGetGlobalTimestamps(device, &host_time_of_driver, &pair.device_ticks);
  if (status == ZE_RESULT_SUCCESS) pair.host_ns = NowNs();
  return pair;
}

void CommandTimeline::AppendBarrier(const CommandList& list, ze_event_handle_t signal_event) {
  ze_.zeCommandListAppendBarrier(list.handle, signal_event, /*numWaitEvents=*/0, /*phWaitEvents=*/nullptr);
}

void CommandTimeline::AppendCopyOfTimestamps(const CommandList& list, ListedCommand& command) {
  command.source = TimestampSource::kCopy;

  // A wait for the event would hang if the host has reset it. A barrier cannot.
  AppendBarrier(list);
  // In a regular list, the end marker tells when all copies are done.
  ze_event_handle_t copied_event = list.is_immediate() ? command.own_event.handle : nullptr;
  ze_.zeCommandListAppendQueryKernelTimestamps(list.handle, /*numEvents=*/1, &command.signal_event,
                                               command.own_event.copy, /*pOffsets=*/nullptr, copied_event,
                                               /*numWaitEvents=*/0, /*phWaitEvents=*/nullptr);
}

// The event holds the timestamps of the last command that signalled it, and the host is about to wipe them.
void CommandTimeline::ReadLastUseOf(ze_event_handle_t event, CommandList& list) {
  const auto signals_event = [event](const ListedCommand& command) { return command.signal_event == event; };
  const auto last = std::find_if(list.commands.rbegin(), list.commands.rend(), signals_event);
  if (last == list.commands.rend() || !last->is_pending) return;

  if (list.is_immediate() && last->source == TimestampSource::kCopy) {
    const bool is_copied = reader_.IsSignalled(last->own_event.handle, kDeviceTimeoutNs);
    if (is_copied) reader_.Read(list, *last, TimestampSource::kCopy);
  } else if (reader_.IsSignalled(event, kNoWait)) {
    reader_.Read(list, *last, TimestampSource::kSignalEvent);
  } else if (list.is_immediate()) {
    reader_.CountAsLost(*last);
  }
}

}  // namespace xprof::tracer
