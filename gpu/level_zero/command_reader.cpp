#include "gpu/level_zero/command_reader.h"

namespace xprof::tracer {
namespace {

// An event that has been reset holds zeros or ones, depending on the driver.
bool AreBlank(const ze_kernel_timestamp_data_t& ticks) {
  return ticks.kernelStart <= 1 && ticks.kernelEnd <= 1;
}

uint64_t HostTimeOfStart(const ListedCommand& command, uint64_t start_ticks) {
  const ClockPair& submitted = command.submitted;
  if (submitted.host_ns == 0) return command.trace.call_end_ns;
  return submitted.host_ns + command.device->clock.DelayNs(submitted.device_ticks, start_ticks);
}

// The event that tells when the timestamps of a command with Timing::kAppsEvent can be read.
ze_event_handle_t CompletionEventOf(const CommandList& list, const ListedCommand& command,
                                    const AppEvent& event) {
  if (list.is_immediate())
    return command.own_event.handle != nullptr ? command.own_event.handle : command.apps_event;
  const bool tells_of_this_command = !event.kind.is_counter_based && !event.may_be_signalled;
  return tells_of_this_command || !list.end_marker ? command.apps_event : list.end_marker->handle;
}

}  // namespace

void CommandReader::Follow(CommandList& list, ListedCommand& command) {
  busy_lists_.insert(&list);
  command.completion_event = command.own_event.handle;
  command.is_own_event_busy = command.own_event.handle != nullptr;
  if (command.is_work()) {
    command.is_pending = true;
    sink_.OnPendingChange(1);
  }

  const auto found = app_events_.find(command.apps_event);
  if (found == app_events_.end() || !found->second.kind.has_timestamps()) {
    // The app has destroyed the event of a closed list, or has replaced it.
    if (command.timing == Timing::kAppsEvent) CountAsUntimed(command);
    return;
  }

  AppEvent& event = found->second;
  ReleaseHolderIfBracketed(event);
  if (event.holder != nullptr) HandOverOrGiveUp(event, command);
  if (command.timing == Timing::kAppsEvent)
    command.completion_event = CompletionEventOf(list, command, event);
  const bool has_loose_brackets = command.timing == Timing::kBrackets && list.is_immediate();
  if (command.timing == Timing::kAppsEvent || has_loose_brackets) {
    event.holder = &command;
    event.list_of_holder = &list;
  }
  if (command.timing != Timing::kRescue) event.may_be_signalled = true;
}

// The device will overwrite the timestamps of the event's holder when it reaches `changer`.
void CommandReader::HandOverOrGiveUp(AppEvent& event, ListedCommand& changer) {
  ListedCommand& holder = *event.holder;
  if (changer.timing != Timing::kRescue) {
    CountAsUntimed(holder);
    return;
  }

  changer.trace = holder.trace;
  changer.device = holder.device;
  changer.submitted = holder.submitted;
  changer.is_pending = true;
  holder.is_pending = false;
  event.holder = nullptr;
}

// Such a command keeps what the event has by now. It has its brackets if that is nothing.
void CommandReader::ReleaseHolderIfBracketed(AppEvent& event) {
  ListedCommand* holder = event.holder;
  if (holder == nullptr || holder->timing != Timing::kBrackets) return;
  event.holder = nullptr;
  if (IsSignalled(holder->apps_event)) holder->ticks_in_apps_event = TimestampsIn(holder->apps_event);
}

void CommandReader::ReadFinished() {
  auto next = busy_lists_.begin();
  while (next != busy_lists_.end()) {
    CommandList& list = **next;
    ++next;  // Reading may take the list out of the set.
    ReadFinished(list);
  }
}

void CommandReader::ReadFinished(CommandList& list) {
  if (list.is_immediate()) {
    ReadImmediateList(list);
  } else {
    ReadRegularList(list);
  }
}

bool CommandReader::ReadHolderIfFinished(AppEvent& event) {
  ReleaseHolderIfBracketed(event);
  if (event.holder == nullptr) return true;
  if (event.list_of_holder->is_being_submitted || !IsSignalled(event.holder->completion_event)) return false;
  Read(*event.holder);
  return true;
}

// An app that finds its event signalled takes the command for finished, and so do we.
void CommandReader::ReadHolderForTheLastTime(ze_event_handle_t handle, AppEvent& event) {
  ReleaseHolderIfBracketed(event);
  if (event.holder == nullptr) return;
  if (IsSignalled(handle)) {
    Read(*event.holder);
  } else {
    CountAsUntimed(*event.holder);
  }
}

void CommandReader::GiveUp(CommandList& list) {
  for (ListedCommand& command : list.commands) CountAsUntimed(command);
  list.is_running = false;
  busy_lists_.erase(&list);
}

void CommandReader::Withdraw(CommandList& list) {
  for (ListedCommand& command : list.commands) {
    if (command.is_pending) StopFollowing(command);
    command.is_own_event_busy = false;
  }
  GiveUp(list);
}

// For an event with timestamps on a list in order, Intel's zeEventQueryStatus spins until the kernel ends.
bool CommandReader::IsSignalled(ze_event_handle_t event) const {
  return ze_.zeEventHostSynchronize(event, /*timeout=*/0) == ZE_RESULT_SUCCESS;
}

void CommandReader::ReadImmediateList(CommandList& list) {
  ReadFrom(list, /*first=*/0);

  while (!list.commands.empty()) {
    const ListedCommand& oldest = list.commands.front();
    if (oldest.is_pending) return;
    if (oldest.is_own_event_busy && !IsSignalled(oldest.own_event.handle)) return;
    own_events_.Return(list.context, oldest.own_event);
    list.commands.pop_front();
  }
  busy_lists_.erase(&list);
}

void CommandReader::ReadRegularList(CommandList& list) {
  if (!list.is_running || list.is_being_submitted || !list.end_marker) return;

  if (!IsSignalled(list.end_marker->handle)) {
    ReadFrom(list, list.first_unread);
    while (list.first_unread < list.commands.size() && !list.commands[list.first_unread].is_pending) {
      ++list.first_unread;
    }
    return;
  }

  for (ListedCommand& command : list.commands) {
    if (command.is_pending) Read(command);
    command.is_own_event_busy = false;
  }
  list.is_running = false;
  busy_lists_.erase(&list);
}

void CommandReader::ReadFrom(CommandList& list, size_t first) {
  // Commands may finish out of order, but looking through a long queue must stay cheap.
  constexpr int kMaxUnfinishedToPass = 16;

  int unfinished_left = list.traits.is_in_order ? 1 : kMaxUnfinishedToPass;
  for (size_t index = first; index < list.commands.size() && unfinished_left > 0; ++index) {
    ListedCommand& command = list.commands[index];
    if (!command.is_pending) continue;
    if (!IsSignalled(command.completion_event)) {
      --unfinished_left;
      continue;
    }
    if (command.completion_event == command.own_event.handle) command.is_own_event_busy = false;
    Read(command);
  }
}

void CommandReader::Read(ListedCommand& command) {
  const ze_kernel_timestamp_data_t ticks = TimestampsOf(command);
  if (AreBlank(ticks)) {
    CountAsUntimed(command);
    return;
  }

  StopFollowing(command);
  TraceEvent timed = command.trace;
  timed.device_duration_ns = command.device->clock.DurationNs(ticks.kernelStart, ticks.kernelEnd);
  timed.device_start_ns = HostTimeOfStart(command, ticks.kernelStart);
  sink_.OnTimed(timed);
}

// Blank if the command has left none.
ze_kernel_timestamp_data_t CommandReader::TimestampsOf(ListedCommand& command) {
  if (command.timing == Timing::kBrackets) return TimestampsOfBracketed(command);
  if (command.timing == Timing::kRescue) return command.own_event.copy->global;
  if (command.timing != Timing::kAppsEvent) return TimestampsIn(command.own_event.handle);

  // The event may still be signalled from its last use.
  const ze_kernel_timestamp_data_t ticks = TimestampsIn(command.apps_event);
  ze_kernel_timestamp_data_t& last_read = app_events_[command.apps_event].last_read;
  if (ticks.kernelStart == last_read.kernelStart && ticks.kernelEnd == last_read.kernelEnd) return {};
  last_read = ticks;
  return ticks;
}

// Brackets also hold any pause of the host between its three appends. The app's event does not, and is
// known to be of this command if it starts between them.
ze_kernel_timestamp_data_t CommandReader::TimestampsOfBracketed(ListedCommand& command) {
  if (AppEvent* event = EventHeldBy(command)) ReleaseHolderIfBracketed(*event);
  const ze_kernel_timestamp_data_t brackets = command.own_event.copy->global;
  const ze_kernel_timestamp_data_t exact = command.ticks_in_apps_event;
  const DeviceClock& clock = command.device->clock;
  const bool is_between = clock.DelayNs(brackets.kernelStart, exact.kernelStart) <
                          clock.DelayNs(brackets.kernelStart, brackets.kernelEnd);
  return !AreBlank(exact) && is_between ? exact : brackets;
}

ze_kernel_timestamp_data_t CommandReader::TimestampsIn(ze_event_handle_t event) const {
  ze_kernel_timestamp_result_t result{};
  if (ze_.zeEventQueryKernelTimestamp(event, &result) != ZE_RESULT_SUCCESS) return {};
  return result.global;
}

AppEvent* CommandReader::EventHeldBy(const ListedCommand& command) {
  if (command.timing != Timing::kAppsEvent && command.timing != Timing::kBrackets) return nullptr;
  const auto found = app_events_.find(command.apps_event);
  return found != app_events_.end() && found->second.holder == &command ? &found->second : nullptr;
}

void CommandReader::CountAsUntimed(ListedCommand& command) {
  if (!command.is_pending) return;
  StopFollowing(command);
  sink_.OnUntimed(command.trace);
}

void CommandReader::StopFollowing(ListedCommand& command) {
  command.is_pending = false;
  sink_.OnPendingChange(-1);
  if (AppEvent* event = EventHeldBy(command)) event->holder = nullptr;
}

}  // namespace xprof::tracer
