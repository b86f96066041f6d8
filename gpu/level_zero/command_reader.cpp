#include "gpu/level_zero/command_reader.h"

namespace xprof::tracer {
namespace {

// An event that has been reset holds zeros or ones, depending on the driver.
bool AreBlank(const ze_kernel_timestamp_data_t& ticks) {
  return ticks.kernelStart <= 1 && ticks.kernelEnd <= 1;
}

uint64_t HostTimeOfStart(const CommandList& list, const ListedCommand& command, uint64_t start_ticks) {
  const ClockPair& submitted = command.submitted;
  if (submitted.host_ns == 0) return command.trace.call_end_ns;
  return submitted.host_ns + list.clock.DelayNs(submitted.device_ticks, start_ticks);
}

// The event that tells when the timestamps of an immediate list's command can be read.
ze_event_handle_t CompletionEventOf(const ListedCommand& command) {
  return command.source == TimestampSource::kCopy ? command.own_event.handle : command.signal_event;
}

}  // namespace

bool CommandReader::IsSignalled(ze_event_handle_t event, uint64_t timeout_ns) const {
  if (timeout_ns == kNoWait) return ze_.zeEventQueryStatus(event) == ZE_RESULT_SUCCESS;
  return ze_.zeEventHostSynchronize(event, timeout_ns) == ZE_RESULT_SUCCESS;
}

void CommandReader::ReadFinished(CommandList& list, uint64_t timeout_ns) {
  if (list.is_immediate()) {
    ReadImmediateList(list, timeout_ns);
    DropReadCommands(list);
  } else {
    ReadRegularList(list, timeout_ns);
  }
}

void CommandReader::Read(const CommandList& list, ListedCommand& command, TimestampSource source) {
  if (!command.is_pending) return;
  command.is_pending = false;

  const ze_kernel_timestamp_data_t ticks = TimestampsOf(command, source);
  sink_.OnPendingChange(-1);
  if (AreBlank(ticks)) {
    sink_.OnLost();
    return;
  }

  command.trace.device_duration_ns = list.clock.DurationNs(ticks.kernelStart, ticks.kernelEnd);
  command.trace.device_start_ns = HostTimeOfStart(list, command, ticks.kernelStart);
  sink_.OnTimed(command.trace);
}

void CommandReader::CountAsLost(ListedCommand& command) {
  if (!command.is_pending) return;
  command.is_pending = false;

  sink_.OnPendingChange(-1);
  sink_.OnLost();
}

void CommandReader::ReadRegularList(CommandList& list, uint64_t timeout_ns) {
  if (!list.is_pending || !list.end_marker) return;
  if (!IsSignalled(list.end_marker->handle, timeout_ns)) return;

  list.is_pending = false;
  for (ListedCommand& command : list.commands) Read(list, command, command.source);
}

void CommandReader::ReadImmediateList(CommandList& list, uint64_t timeout_ns) {
  // Commands may finish out of order, but looking through a long queue must stay cheap.
  constexpr int kMaxUnfinishedToPass = 16;

  int unfinished_count = 0;
  for (ListedCommand& command : list.commands) {
    if (!command.is_pending) continue;
    if (IsSignalled(CompletionEventOf(command), timeout_ns)) {
      Read(list, command, command.source);
      continue;
    }

    timeout_ns = kNoWait;
    ++unfinished_count;
    if (unfinished_count == kMaxUnfinishedToPass) return;
  }
}

void CommandReader::DropReadCommands(CommandList& list) {
  while (!list.commands.empty() && !list.commands.front().is_pending) {
    const ListedCommand& command = list.commands.front();
    if (command.relayed_event != nullptr) {
      list.relay_sources.push_back(command.own_event);
    } else {
      own_events_.Return(list.context, command.own_event);
    }
    list.commands.pop_front();
  }
}

ze_kernel_timestamp_data_t CommandReader::TimestampsOf(const ListedCommand& command,
                                                       TimestampSource source) const {
  if (source == TimestampSource::kCopy) return command.own_event.copy->global;

  ze_kernel_timestamp_result_t result{};
  if (ze_.zeEventQueryKernelTimestamp(command.signal_event, &result) != ZE_RESULT_SUCCESS) return {};
  return result.global;
}

}  // namespace xprof::tracer
