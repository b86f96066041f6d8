// Gets one pair of timestamps for each run of each Level Zero command, whatever the app does with its events.
//
// A command leaves its timestamps in the one event that it signals. There are three cases:
//
//   The app gives             The command signals   And
//   no event                  an event of ours
//   an event with timestamps  the app's event       we may have to save its timestamps, as below
//   any other event           an event of ours      a barrier of ours waits for that, and signals the app's
//
// The app may reset or reuse its event before the host has looked at it. So the device first copies the
// timestamps to host memory: before an appended reset or a second use, and at the end of a regular list. A
// regular list then signals an end marker of ours, and is read before it runs again.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "gpu/common/level_zero_calls.h"
#include "gpu/level_zero/command_list.h"
#include "gpu/level_zero/command_reader.h"
#include "gpu/level_zero/timestamp_events.h"

namespace xprof::tracer {

// Each method is named after the call of the app's that it goes with. It reaches the driver only through
// `ze`. Not thread-safe: the tracer's one lock guards it.
class CommandTimeline {
 public:
  CommandTimeline(const LevelZeroCalls& ze, CommandSink& sink)
      : ze_(ze), sink_(sink), own_events_(ze), reader_(ze, own_events_, sink) {}

  void AfterListCreate(ze_command_list_handle_t handle, ListKind kind, ze_context_handle_t context,
                       ze_device_handle_t device);
  // Null for a list that was made before tracing began.
  CommandList* FindList(ze_command_list_handle_t handle);
  void BeforeListClose(CommandList& list);
  void BeforeListReset(CommandList& list);
  void BeforeListDestroy(CommandList& list);
  void BeforeContextDestroy(ze_context_handle_t context);

  void AfterEventCreate(ze_event_handle_t event, bool has_timestamps);
  void BeforeEventHostReset(ze_event_handle_t event);
  void BeforeEventDestroy(ze_event_handle_t event);

  // Before a kernel or a transfer is appended. It may replace the event that the app has given. One of the
  // next two must follow, unless it returns nothing: the append is then left as it is, and is not timed.
  std::optional<ListedCommand> BeforeAppend(CommandList& list, ze_event_handle_t& signal_event);
  void AfterAppend(CommandList& list, ListedCommand command);
  void AfterFailedAppend(CommandList& list, const ListedCommand& command);
  // Before anything else is appended that signals or resets the event.
  void BeforeAppendedEventChange(CommandList& list, ze_event_handle_t event);

  // Around an execution of a regular list.
  void BeforeExecute(CommandList& list);
  void AfterExecute(CommandList& list, uint64_t call_start_ns);

  // Reads the commands of all lists that have finished, without waiting.
  void ReadFinished();

 private:
  struct KnownDevice {
    DeviceDescription description;
    DeviceClock clock;
  };

  const KnownDevice& DeviceOf(ze_device_handle_t device);
  std::optional<TimestampEvent> TakeOwnEvent(const CommandList& list);
  ClockPair ReadClocks(ze_device_handle_t device) const;
  bool HasTimestamps(ze_event_handle_t event) const { return events_with_timestamps_.count(event) != 0; }

  void AppendBarrier(const CommandList& list, ze_event_handle_t signal_event = nullptr);
  void AppendCopyOfTimestamps(const CommandList& list, ListedCommand& command);
  void ReadLastUseOf(ze_event_handle_t event, CommandList& list);

  const LevelZeroCalls& ze_;
  CommandSink& sink_;
  TimestampEvents own_events_;
  CommandReader reader_;
  std::map<ze_device_handle_t, KnownDevice> devices_;
  std::map<ze_command_list_handle_t, CommandList> lists_;
  std::set<ze_event_handle_t> events_with_timestamps_;  // Of the app's.
  std::set<ze_event_handle_t> events_used_since_reset_;
};

}  // namespace xprof::tracer
