// Follows submitted Level Zero commands to their end, reads their timestamps, and reports them.
#pragma once

#include <cstdint>
#include <set>
#include <unordered_map>

#include "gpu/common/level_zero_calls.h"
#include "gpu/level_zero/app_events.h"
#include "gpu/level_zero/command_list.h"
#include "gpu/level_zero/timestamp_events.h"

namespace xprof::tracer {

// Where the timeline's results go. In the app that is the agent (see target/inject/client/ring_writer.h).
class CommandSink {
 public:
  virtual ~CommandSink() = default;

  virtual void OnTimed(const TraceEvent& command) = 0;
  // A command ran, and has no timestamps.
  virtual void OnUntimed(const TraceEvent& command) = 0;
  // The number of commands that are submitted and not yet read has changed.
  virtual void OnPendingChange(int64_t change) = 0;
  // From here on, commands may go untimed.
  virtual void OnFailure(const char* reason) = 0;
};

using AppEvents = std::unordered_map<ze_event_handle_t, AppEvent>;

// Each pending command is reported once: as timed, or as untimed. It never waits. Not thread-safe.
class CommandReader {
 public:
  CommandReader(const LevelZeroCalls& ze, TimestampEvents& own_events, AppEvents& app_events,
                CommandSink& sink)
      : ze_(ze), own_events_(own_events), app_events_(app_events), sink_(sink) {}

  // For a command of the list that the device is about to get, or has just got. Commands must come in the
  // order in which they run.
  void Follow(CommandList& list, ListedCommand& command);

  // Reads the commands that have finished. The first form does so for all lists.
  void ReadFinished();
  void ReadFinished(CommandList& list);
  // Whether nothing of the list is left to read, and the device is done with our events in it.
  bool IsAtRest(CommandList& list) const { return busy_lists_.count(&list) == 0; }
  bool AreAllAtRest() const { return busy_lists_.empty(); }

  // Reads the command whose timestamps are in the event, if it has finished. Returns false if it has not.
  bool ReadHolderIfFinished(AppEvent& event);
  // The host has seen the event signalled, or is about to reset or destroy it.
  void ReadHolderForTheLastTime(ze_event_handle_t handle, AppEvent& event);

  // Reports the list's pending commands as untimed.
  void GiveUp(CommandList& list);
  // For a run that the driver has refused, so that its commands never ran.
  void Withdraw(CommandList& list);

 private:
  bool IsSignalled(ze_event_handle_t event) const;
  void HandOverOrGiveUp(AppEvent& event, ListedCommand& changer);
  void ReleaseHolderIfBracketed(AppEvent& event);
  void ReadImmediateList(CommandList& list);
  void ReadRegularList(CommandList& list);
  void ReadFrom(CommandList& list, size_t first);
  void Read(ListedCommand& command);
  ze_kernel_timestamp_data_t TimestampsOf(ListedCommand& command);
  ze_kernel_timestamp_data_t TimestampsOfBracketed(ListedCommand& command);
  ze_kernel_timestamp_data_t TimestampsIn(ze_event_handle_t event) const;
  AppEvent* EventHeldBy(const ListedCommand& command);
  void CountAsUntimed(ListedCommand& command);
  void StopFollowing(ListedCommand& command);

  const LevelZeroCalls& ze_;
  TimestampEvents& own_events_;
  AppEvents& app_events_;
  CommandSink& sink_;
  std::set<CommandList*> busy_lists_;
};

}  // namespace xprof::tracer
