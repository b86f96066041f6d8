// Reads the timestamps of Level Zero commands that have finished, and reports them.
#pragma once

#include <cstdint>

#include "gpu/common/level_zero_calls.h"
#include "gpu/level_zero/command_list.h"
#include "gpu/level_zero/timestamp_events.h"

namespace xprof::tracer {

// Where the timeline's results go. In the app that is the agent (see target/inject/client/ring_writer.h).
class CommandSink {
 public:
  virtual ~CommandSink() = default;

  virtual void OnTimed(const TraceEvent& command) = 0;
  // A command ran, and has no timestamps.
  virtual void OnLost() = 0;
  // The number of commands that are submitted and not yet read has changed.
  virtual void OnPendingChange(int64_t change) = 0;
  // From here on, commands may go untimed.
  virtual void OnFailure(const char* reason) = 0;
};

// A timeout for a reader that is not to wait.
inline constexpr uint64_t kNoWait = 0;

// Each pending command is reported once: as timed, or as lost. Not thread-safe.
class CommandReader {
 public:
  CommandReader(const LevelZeroCalls& ze, TimestampEvents& own_events, CommandSink& sink)
      : ze_(ze), own_events_(own_events), sink_(sink) {}

  bool IsSignalled(ze_event_handle_t event, uint64_t timeout_ns) const;

  // Reads those commands of the list that have finished. It waits for each, until one wait times out.
  void ReadFinished(CommandList& list, uint64_t timeout_ns);

  // For a command that is known to have finished. Both do nothing unless it is pending.
  void Read(const CommandList& list, ListedCommand& command, TimestampSource source);
  // For a command whose timestamps are about to vanish unread.
  void CountAsLost(ListedCommand& command);

 private:
  void ReadRegularList(CommandList& list, uint64_t timeout_ns);
  void ReadImmediateList(CommandList& list, uint64_t timeout_ns);
  void DropReadCommands(CommandList& list);
  ze_kernel_timestamp_data_t TimestampsOf(const ListedCommand& command, TimestampSource source) const;

  const LevelZeroCalls& ze_;
  TimestampEvents& own_events_;
  CommandSink& sink_;
};

}  // namespace xprof::tracer
