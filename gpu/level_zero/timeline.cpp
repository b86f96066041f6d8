#include "gpu/level_zero/timeline.h"

#include <algorithm>

namespace xprof {
namespace {

// An app may run a list again while it is still running, and even make the first run wait for the host.
constexpr uint64_t kPatienceNs = 10 * kSecond;

bool IsSignalled(ze_event_handle_t event, uint64_t patience_ns = 0) {
  return (patience_ns == 0 ? ze.zeEventQueryStatus(event) : ze.zeEventHostSynchronize(event, patience_ns)) ==
         ZE_RESULT_SUCCESS;
}

Submission SubmitNow(ze_device_handle_t device) {
  Submission submission;
  uint64_t drivers_host_time = 0;  // Of a clock that the specification does not name.
  if (ze.zeDeviceGetGlobalTimestamps(device, &drivers_host_time, &submission.device_ticks) ==
      ZE_RESULT_SUCCESS)
    submission.host_ns = NowNs();
  return submission;
}

void Settle(const CommandList& list, ListedCommand& command, bool from_slot) {
  if (!std::exchange(command.is_running, false)) return;
  ze_kernel_timestamp_result_t stamps{};
  if (from_slot) {
    stamps = *command.probe.slot;
  } else if (ze.zeEventQueryKernelTimestamp(command.event, &stamps) != ZE_RESULT_SUCCESS) {
    stamps = {};
  }
  CountUnfinished(-1);
  if (stamps.global.kernelStart <= 1 && stamps.global.kernelEnd <= 1)
    return CountLost();  // The event was reset.
  TraceEvent& trace = command.trace;
  trace.duration_ns = list.clock.DurationNs(stamps.global.kernelStart, stamps.global.kernelEnd);
  const Submission& submission = command.submission;
  trace.start_ns =
      submission.host_ns == 0
          ? trace.call_end_ns
          : submission.host_ns + list.clock.DelayNs(submission.device_ticks, stamps.global.kernelStart);
  Publish(trace);
}

void GiveUp(ListedCommand& command) {
  if (!std::exchange(command.is_running, false)) return;
  CountUnfinished(-1);
  CountLost();
}

}  // namespace

void Timeline::AddList(ze_command_list_handle_t handle, ze_context_handle_t context,
                       ze_device_handle_t device, bool is_immediate) {
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
  ze.zeDeviceGetProperties(device, &properties);
  lists_[handle] = {
      handle, context, device, is_immediate, NextSerial(), properties.name, DeviceClock::Of(properties)};
}

CommandList* Timeline::Find(ze_command_list_handle_t handle) {
  const auto found = lists_.find(handle);
  return found != lists_.end() ? &found->second : nullptr;
}

void Timeline::SetHasTimestamps(ze_event_handle_t event, bool has_timestamps) {
  has_timestamps ? void(with_timestamps_.insert(event)) : void(with_timestamps_.erase(event));
}

ListedCommand Timeline::BeforeAppend(CommandList& list, ze_event_handle_t& event) {
  ListedCommand command{{}, probes_.Take(list.context)};
  if (with_timestamps_.count(event) != 0) {
    // An event that is signalled, or that earlier commands are yet to signal, cannot tell when this one is
    // done.
    command.is_copied = list.is_immediate && (used_since_reset_.count(event) != 0 || IsSignalled(event));
    Preserve(list, event);
  } else {
    command.relayed = std::exchange(event, command.probe.event);
  }
  command.event = event;
  if (list.is_immediate) command.submission = SubmitNow(list.device);
  return command;
}

void Timeline::AfterAppend(CommandList& list, ListedCommand command, bool succeeded) {
  if (!succeeded) return probes_.Return(list.context, command.probe);
  if (command.relayed != nullptr)
    ze.zeCommandListAppendBarrier(list.handle, command.relayed, 1, &command.event);
  if (command.is_copied) CopyTimestamps(list, command);
  command.is_running = list.is_immediate;
  if (command.is_running) CountUnfinished(1);
  list.commands.push_back(command);
}

// The barrier, unlike a wait for the event, cannot hang when the host has reset it.
void Timeline::CopyTimestamps(CommandList& list, ListedCommand& command) {
  command.is_copied = true;
  ze.zeCommandListAppendBarrier(list.handle, nullptr, 0, nullptr);
  ze.zeCommandListAppendQueryKernelTimestamps(list.handle, 1, &command.event, command.probe.slot, nullptr,
                                              list.is_immediate ? command.probe.event : nullptr, 0, nullptr);
}

void Timeline::Preserve(CommandList& list, ze_event_handle_t event) {
  if (with_timestamps_.count(event) == 0) return;
  used_since_reset_.insert(event);
  for (auto& [handle, other] : lists_) {
    if (&other != &list && !(other.is_immediate && list.is_immediate)) continue;
    if (other.is_immediate) Sweep(other, 0);
    for (ListedCommand& command : other.commands) {
      if (command.event != event || command.is_copied || (other.is_immediate && !command.is_running))
        continue;
      CopyTimestamps(list, command);
      ze.zeCommandListAppendBarrier(list.handle, nullptr, 0, nullptr);
    }
  }
}

void Timeline::Release(ze_event_handle_t event) {
  used_since_reset_.erase(event);
  if (with_timestamps_.count(event) == 0) return;
  for (auto& [handle, list] : lists_) {
    Sweep(list, 0);
    if (!list.is_immediate && !list.is_running) continue;
    // The event holds the timestamps of the last command that signalled it.
    const auto last = std::find_if(list.commands.rbegin(), list.commands.rend(),
                                   [&](const ListedCommand& command) { return command.event == event; });
    if (last == list.commands.rend() || !last->is_running) continue;
    if (list.is_immediate && last->is_copied) {
      if (IsSignalled(last->probe.event, kPatienceNs)) Settle(list, *last, true);
    } else if (IsSignalled(event)) {
      Settle(list, *last, false);
    } else if (list.is_immediate) {
      GiveUp(*last);
    }
  }
}

void Timeline::Close(CommandList& list) {
  if (list.is_immediate || list.commands.empty() || list.marker.event != nullptr) return;
  list.marker = probes_.Take(list.context);
  for (ListedCommand& command : list.commands) {
    if (!command.is_copied && command.event != command.probe.event) CopyTimestamps(list, command);
  }
  ze.zeCommandListAppendBarrier(list.handle, list.marker.event, 0, nullptr);
}

void Timeline::BeforeExecute(CommandList& list) {
  if (list.is_immediate || list.commands.empty()) return;
  Sweep(list, kPatienceNs);
  const Submission submission = SubmitNow(list.device);
  // Without a marker nothing is timed, but an event of the app's may still wait for one of ours.
  if (list.marker.event != nullptr) ze.zeEventHostReset(list.marker.event);
  for (ListedCommand& command : list.commands) {
    GiveUp(command);
    command.submission = submission;
    *command.probe.slot = {};
    if (command.event == command.probe.event) ze.zeEventHostReset(command.event);
  }
}

// A command of a regular list counts as queued from this call on, and took no call of its own.
void Timeline::AfterExecute(CommandList& list, const TraceEvent& call) {
  if (list.marker.event == nullptr) return;
  list.is_running = true;
  CountUnfinished(static_cast<int64_t>(list.commands.size()));
  for (ListedCommand& command : list.commands) {
    command.is_running = true;
    command.trace.call_start_ns = command.trace.call_end_ns = call.call_start_ns;
  }
}

void Timeline::Sweep(CommandList& list, uint64_t patience_ns) {
  if (!list.is_immediate) {
    if (!list.is_running || !IsSignalled(list.marker.event, patience_ns)) return;
    list.is_running = false;
    for (ListedCommand& command : list.commands) Settle(list, command, command.is_copied);
    return;
  }
  constexpr int kLookAhead = 16;  // Commands may finish out of order, but a long queue must stay cheap.
  int unfinished = 0;
  for (auto command = list.commands.begin(); command != list.commands.end() && unfinished < kLookAhead;
       ++command) {
    if (!command->is_running) continue;
    if (IsSignalled(command->is_copied ? command->probe.event : command->event, patience_ns)) {
      Settle(list, *command, command->is_copied);
    } else {
      ++unfinished;
      patience_ns = 0;
    }
  }
  for (; !list.commands.empty() && !list.commands.front().is_running; list.commands.pop_front()) {
    const ListedCommand& done = list.commands.front();
    if (done.relayed != nullptr) {
      list.spent.push_back(done.probe);  // Our barrier may still be waiting for it.
    } else {
      probes_.Return(list.context, done.probe);
    }
  }
}

void Timeline::Sweep() {
  for (auto& [handle, list] : lists_) Sweep(list, 0);
}

void Timeline::Empty(CommandList& list, bool is_destroyed) {
  Sweep(list, kPatienceNs);
  for (ListedCommand& command : list.commands) {
    GiveUp(command);
    list.spent.push_back(command.probe);
  }
  list.spent.push_back(std::exchange(list.marker, {}));
  for (const Probe& probe : list.spent) probes_.Return(list.context, probe);
  list.spent.clear();
  list.commands.clear();
  list.is_running = false;
  if (is_destroyed) lists_.erase(ze_command_list_handle_t{list.handle});
}

void Timeline::DestroyContext(ze_context_handle_t context) {
  for (auto entry = lists_.begin(); entry != lists_.end();) {
    CommandList& list = (entry++)->second;
    if (list.context == context) Empty(list, true);
  }
  probes_.DestroyAll(context);
}

}  // namespace xprof
