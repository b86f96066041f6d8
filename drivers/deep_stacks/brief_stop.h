// One stop of a running thread, from PTRACE_SEIZE to PTRACE_DETACH.
//
// Seizing does not disturb a thread. The stop comes from an event that overflows once, in user code only, so
// it interrupts no system call. Its signal is SIGSTOP, which no thread can block, wait for or carry through
// an exec, and which the tracer swallows.
#pragma once

#include <csignal>
#include <cstdint>
#include <functional>

#include "drivers/deep_stacks/tracer_thread.h"
#include "drivers/perf_event/perf_event.h"
#include "drivers/tracee/blocked_syscall.h"
#include "drivers/tracee/syscall_repair.h"
#include "target/record/sample_sink.h"

namespace xprof {

// Makes the event's overflows send `signal` to the thread.
bool SignalOnOverflow(const UniqueFd& event, pid_t tid, int signal);

// Whether the thread is running, or in a call that a signal's stop cannot change.
bool CanStayTraced(TaskId task, const BlockedCall& call, bool sits_out_waits);

class BriefStop {
 public:
  struct Plan {
    perf::Attr trigger;  // Its period is how long the thread runs on before the stop.
    bool sits_out_waits = false;
    bool has_met_ignored_signal = false;
    uint64_t poll_ns = 0;         // How often to look whether the stop can still come.
    uint64_t longest_run_ns = 0;  // The CPU time that the thread may take to get there.
  };
  enum class Result : uint8_t {
    kStopped,
    kMissed,     // A signal or an exec came first, or the thread is gone.
    kAbandoned,  // It is still traced, and the tracer's body must return.
    kNoEvent,    // These two set errno.
    kNotSeized,
  };

  BriefStop(TaskId task, TracerThread& tracer, SampleSink& sink)
      : task_(task), tid_(static_cast<pid_t>(task.tid)), tracer_(tracer), sink_(sink) {}

  // Calls `take` while the thread is stopped.
  Result Run(const Plan& plan, const std::function<void(const TraceeRegisters&)>& take);
  bool has_met_ignored_signal() const { return has_met_ignored_signal_; }
  bool has_interrupted_call() const { return has_interrupted_call_; }

 private:
  bool AwaitStop(const Plan& plan);
  bool IsStopSaferThanLeaving(const Plan& plan) const;
  bool AwaitStopOrLeave();
  bool ReadStop();
  bool IsTriggerStop() const;
  bool IsTriggerPending() const;
  bool Release();
  int SettleStop();
  void MendCall(TraceeRegisters& registers);
  void ReportChange(const std::string& what);

  TaskId task_;
  pid_t tid_;
  TracerThread& tracer_;
  SampleSink& sink_;
  UniqueFd trigger_;
  int trigger_number_ = -1;  // Its descriptor, which its signal names even after it is closed.
  bool was_triggered_ = false;
  bool was_in_timed_wait_ = false;  // At the last poll.
  bool awaits_interruption_ = false;
  bool has_met_ignored_signal_ = false;
  bool has_interrupted_call_ = false;
  siginfo_t stop_{};
  CallRepair repair_;
  bool is_in_call_ = false;
};

}  // namespace xprof
