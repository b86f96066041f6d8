// Gets one pair of timestamps for each run of each Level Zero command, whatever the app does with its events.
//
// A command leaves its timestamps in the one event that it signals, so the way depends on what the app gives:
//
//   The app gives                           Timing
//   no event                                kOwnEvent
//   an event without timestamps             kRelay, since the app cannot tell where that is signalled
//   an event with timestamps                kAppsEvent, so that the app's own timings stay true
//   one with timestamps that we added       the same, but kRelay on a copy engine or a list in order
//   one whose timestamps it may read        kBrackets on a copy engine or in a graph
//   an event that we know nothing of        kBrackets
//
// The host reads the app's event before it resets it. But the app may also have a device reset it, or signal
// it again, before the host has seen the command finish. Only then does the device first copy the timestamps
// to host memory, which takes a kernel of the driver's. A copy engine cannot run that one.
//
// A regular list signals an end marker of ours, and is read before it runs again.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "gpu/common/level_zero_calls.h"
#include "gpu/level_zero/command_list.h"
#include "gpu/level_zero/command_reader.h"
#include "gpu/level_zero/timestamp_events.h"

namespace xprof::tracer {

// The events that an appended command waits for.
struct WaitList {
  uint32_t count = 0;
  ze_event_handle_t* events = nullptr;
};

// Each method is named after the call of the app's that it goes with. None waits for a device. It reaches the
// driver only through `ze`. Not thread-safe: the tracer's one lock guards it.
class CommandTimeline {
 public:
  CommandTimeline(const LevelZeroCalls& ze, CommandSink& sink)
      : ze_(ze), sink_(sink), own_events_(ze), reader_(ze, own_events_, app_events_, sink) {}

  // The life of lists and graphs, in timeline_lists.cpp. A handle is that of a list, a graph or an executable
  // graph.

  CommandList& AfterListCreate(ze_command_list_handle_t handle, ListTraits traits,
                               ze_context_handle_t context, ze_device_handle_t device);
  // For a clone of a list, or an executable graph. It has the commands of its original, and so our events.
  void AfterCopyCreate(const void* handle, const void* original);
  // Null for a list that was made before tracing began.
  CommandList* FindList(const void* handle);
  void BeforeListClose(CommandList& list);
  // These three count as untimed what has not finished. So first wait until IsAtRest().
  void BeforeListReset(const void* handle);
  void BeforeListDestroy(const void* handle);
  void BeforeContextDestroy(ze_context_handle_t context);

  void AfterCaptureBegin(CommandList& list);
  void BeforeCaptureEnd(CommandList& list);
  // `graph` is null if the call has failed.
  void AfterCaptureEnd(CommandList& list, const void* graph);

  // Around an execution of a regular list or a graph. It too should be at rest before.
  void BeforeExecute(CommandList& list, const TraceEvent& call);
  void AfterExecute(CommandList& list, bool has_succeeded);

  // Events and commands, in timeline.cpp.

  void AfterEventCreate(ze_event_handle_t event, EventKind kind);
  // The app has found the event signalled.
  void AfterEventWait(ze_event_handle_t event);
  void BeforeEventHostReset(ze_event_handle_t event);
  void BeforeEventHostSignal(ze_event_handle_t event);
  void BeforeEventDestroy(ze_event_handle_t event);

  // Before a kernel or a transfer is appended. It may replace the event that the app has given. One of the
  // next two must follow, unless it returns nothing: the append is then left as it is, and is not timed.
  std::optional<ListedCommand> BeforeAppend(CommandList& list, ze_event_handle_t& signal_event,
                                            WaitList waits);
  // Returns the command in its place, where it stays while a regular list has it.
  ListedCommand& AfterAppend(CommandList& list, const ListedCommand& command);
  void AfterFailedAppend(CommandList& list, const ListedCommand& command);
  // Before anything else is appended. `changed_event` is the one that it signals or resets, or null.
  void BeforeOtherAppend(CommandList& list, ze_event_handle_t changed_event, WaitList waits);

  // The list that keeps what is appended to this one: the list itself, or the graph that captures it.
  static CommandList& KeeperOf(CommandList& list) { return list.captured_into ? *list.captured_into : list; }

  // Reads the commands of all lists that have finished.
  void ReadFinished() { reader_.ReadFinished(); }
  // These read what has finished, and tell whether that was all.
  bool IsAtRest(const void* handle);
  bool IsContextAtRest(ze_context_handle_t context);
  bool AreAllAtRest();

 private:
  TimedDevice& DeviceOf(ze_device_handle_t device);
  ClockPair RecentClockPair(TimedDevice& device) const;
  std::optional<TimestampEvent> TakeOwnEvent(const CommandList& list);
  void AppendBarrier(const CommandList& list, ze_event_handle_t signal_event = nullptr);
  void AppendEndMarker(CommandList& list);
  void ForgetCommands(CommandList& list);
  void JoinCaptureOf(WaitList waits, CommandList& list);

  AppEvent* FindEventWithTimestamps(ze_event_handle_t event);
  Timing ChooseTiming(const CommandList& list, ze_event_handle_t event) const;
  bool NeedsOwnEvent(const CommandList& list, const ListedCommand& command);
  void RescueTimestampsIn(ze_event_handle_t event, CommandList& list, WaitList waits);
  void AppendRescue(ze_event_handle_t event, CommandList& list, WaitList waits);
  ListedCommand& Keep(CommandList& list, const ListedCommand& command);

  const LevelZeroCalls& ze_;
  CommandSink& sink_;
  TimestampEvents own_events_;
  AppEvents app_events_;
  CommandReader reader_;
  std::map<ze_device_handle_t, TimedDevice> devices_;
  std::unordered_map<const void*, std::shared_ptr<CommandList>> lists_;
  std::vector<std::shared_ptr<CommandList>> open_captures_;
};

}  // namespace xprof::tracer
