// What the ptrace driver knows of one thread. stop_handler.h explains how these states work together.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "drivers/ptrace/sample_weights.h"
#include "drivers/ptrace/signal_pacing.h"
#include "drivers/tracee/syscall_repair.h"
#include "drivers/tracee/system_call.h"
#include "drivers/tracee/timer_installer.h"
#include "target/system/task_id.h"

namespace xprof {

// How the thread was last resumed.
enum class Tracing : uint8_t {
  kSignalsOnly,  // PTRACE_CONT: it stops for signals, for ptrace's events, and where the filter says.
  kSystemCalls,  // PTRACE_SYSCALL: it also stops at the entry to and the exit from every system call.
};

// The stops at an entry and at an exit look the same, so the driver has to keep track.
enum class Position : uint8_t {
  kInOwnCode,     // Its next system call stop is an entry. This is also assumed while they are not traced.
  kInSystemCall,  // Its next system call stop is an exit.
};

// A group stop is what SIGSTOP or Ctrl-Z does to a process.
enum class GroupStop : uint8_t {
  kNone,       // It has had none, or has gone on since.
  kStopped,    // It is in one.
  kContinued,  // It has just left one, which may have interrupted a system call as it would without us.
};

// The signal that the driver sends to a watched thread for a sample.
enum class DirectSignal : uint8_t {
  kNone,               // None is on its way.
  kSent,               // It was sent while the thread was in its own code.
  kCrossedSystemCall,  // The thread entered a system call before it arrived, so it gives no sample.
};

// What the thread's current system call maps.
enum class NewCode : uint8_t {
  kNone,       // Nothing that is executable.
  kAnonymous,  // Executable memory without a new file.
  kFile,       // An executable part of a file.
};

// What the driver knows of the system call that the thread is in, until its exit.
struct CurrentSystemCall {
  NewCode new_code = NewCode::kNone;
  // Another thread might take the signal that interrupts it, so it could be repaired only at its exit.
  bool needs_exit_stop = false;
  // A harmless system call runs in place of the one that the thread meant, which it makes afterwards.
  bool is_postponed = false;
  SystemCall postponed;
  uint64_t run_ns_when_postponed = 0;
};

struct TracedThread {
  pid_t tid() const { return static_cast<pid_t>(id.tid); }

  TaskId id;
  // Not before the first exec, and not in a 32-bit program, an unreadable one or a leak check's helper.
  bool is_sampled = false;
  // Under PTRACE_ATTACH a new thread starts with a SIGSTOP, which is not meant for the app.
  bool awaits_first_stop = false;

  Tracing tracing = Tracing::kSignalsOnly;
  Position position = Position::kInOwnCode;
  GroupStop group_stop = GroupStop::kNone;
  int held_signal = 0;  // What to resume it with, if the driver keeps it in its process's group stop.

  CurrentSystemCall current;
  SystemCallRepair repair;
  uint64_t ignored_signals_before_call = 0;  // Its process's count, when the thread last left the kernel.
  uint64_t last_exit_pc = 0;                 // Where its last traced system call returned to.

  TimerInstaller timer;
  bool has_reported_no_timer = false;

  DirectSignal direct_signal = DirectSignal::kNone;
  uint64_t direct_signal_wall_ns = 0;  // The time that the signal on its way stands for.
  SignalPacing pacing;

  SampleWeights weights;
  // What it has done since its last direct sample.
  SampleWeights::Activity activity = SampleWeights::Activity::kMadeSystemCalls;
  uint64_t last_sample_ns = 0;
};

}  // namespace xprof
