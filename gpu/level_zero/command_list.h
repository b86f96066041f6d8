// What the tracer knows of a Level Zero command list and its commands. timeline.h explains the scheme.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "gpu/common/device_clock.h"
#include "gpu/level_zero/timestamp_events.h"
#include "target/inject/abi/requests.h"
#include "target/inject/abi/trace_ring.h"

namespace xprof::tracer {

// One instant on the host's clock and on the device's timer, taken when a command is submitted.
struct ClockPair {
  uint64_t host_ns = 0;  // Zero if the driver did not give the device's time.
  uint64_t device_ticks = 0;
};

// Where a finished command's timestamps are read.
enum class TimestampSource : uint8_t {
  kSignalEvent,  // In the event that it signals.
  kCopy,         // In host memory, to which a later command of ours copies them from that event.
};

// A kernel or a transfer.
struct ListedCommand {
  bool signals_own_event() const { return signal_event == own_event.handle; }

  TraceEvent trace;
  TimestampEvent own_event;
  ze_event_handle_t signal_event = nullptr;  // The app's event, or else ours.
  // The app's event, if that can hold no timestamps. A barrier of ours signals it after the command.
  ze_event_handle_t relayed_event = nullptr;
  ClockPair submitted;
  TimestampSource source = TimestampSource::kSignalEvent;
  bool is_pending = false;  // It has been submitted, and its timestamps are yet to be read.
};

enum class ListKind : uint8_t {
  kImmediate,  // Each command is submitted when it is appended, and runs once.
  kRegular,    // The app closes it, and may then execute it any number of times.
};

struct CommandList {
  bool is_immediate() const { return kind == ListKind::kImmediate; }

  ze_command_list_handle_t handle = nullptr;
  ze_context_handle_t context = nullptr;
  ze_device_handle_t device = nullptr;
  ListKind kind = ListKind::kImmediate;
  QueueDescription queue;
  DeviceClock clock;
  std::deque<ListedCommand> commands;

  // For an immediate list: events of ours for which a relaying barrier may still be waiting. They are
  // returned when the list is reset or destroyed.
  std::vector<TimestampEvent> relay_sources;

  // For a regular list: the event that it signals at its end, and whether a run of it is yet to be read.
  std::optional<TimestampEvent> end_marker;
  bool is_pending = false;
};

}  // namespace xprof::tracer
