// One stop of a running thread, from PTRACE_SEIZE to PTRACE_DETACH.
//
// Seizing does not disturb a thread, and the stop comes from a StopTrigger. While we wait for that, the
// thread may block in a system call that tracing could change. Then the tracer "leaves": its own thread ends,
// and the kernel lets go of the tracee without a stop. See tracer_thread.h.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <functional>
#include <string>

#include "drivers/deep_stacks/stop_plan.h"
#include "drivers/deep_stacks/stop_trigger.h"
#include "drivers/deep_stacks/tracer_thread.h"
#include "drivers/tracee/syscall_repair.h"
#include "drivers/tracee/tracee_access.h"
#include "drivers/tracee/tracee_registers.h"
#include "target/record/note_sink.h"

namespace xprof {

// What a thread's stops have shown, which outlasts each of them.
struct StopHistory {
  bool has_met_ignored_signal = false;       // So more such signals are to be expected.
  bool has_interrupted_system_call = false;  // The app has noticed a stop.
};

// It lasts for one attempt, on the tracer's thread.
class BriefStop {
 public:
  enum class Result : uint8_t {
    kSampled,    // The thread has been sampled and let go.
    kMissed,     // A signal or an exec came first, and the thread has been let go.
    kAbandoned,  // The thread is still traced, or gone. The tracer's body must return.
    kNoTrigger,  // The kernel has refused the trigger; see refusal().
    kNotSeized,  // The kernel has refused ptrace; see refusal().
  };
  using TakeSample = std::function<void(const TraceeRegisters&)>;

  BriefStop(TraceeAccess& access, TaskId task, Tracer& tracer, StopTrigger& trigger, StopHistory& history,
            NoteSink& notes)
      : access_(access), task_(task), tracer_(tracer), trigger_(trigger), history_(history), notes_(notes) {}

  // Calls `take_sample` while the thread is stopped.
  Result Run(const StopPlan& plan, const TakeSample& take_sample);
  // The kernel's reason, in words.
  const std::string& refusal() const { return refusal_; }

 private:
  // What the thread has stopped for.
  enum class Cause : uint8_t {
    kTrigger,          // The trigger's SIGSTOP.
    kOurInterruption,  // Our PTRACE_INTERRUPT.
    kExec,             // It has called exec.
    kOtherEvent,       // Something else that ptrace reports, such as a group stop.
    kSystemCall,       // The entry to or the exit from a system call, which we trace only for a repair.
    kAppSignal,        // A signal that is not ours.
  };
  enum class TriggerSignal : uint8_t {
    kNotSeen,    // It may be pending, and would then really stop the app if we let go.
    kSwallowed,  // The thread has stopped for it. There is only one, so any other SIGSTOP is the app's.
  };
  enum class Interruption : uint8_t {
    kNone,       // We have asked for none, or a stop has come since.
    kRequested,  // The thread is certain to stop, and we must wait for that.
  };
  // The stops at an entry and at an exit look the same, so we have to keep track.
  enum class NextSystemCallStop : uint8_t { kEntry, kExit };
  // How a wait for a stop has ended.
  enum class WaitEnd : uint8_t {
    kStopped,  // The thread is stopped, and `stop_` says why.
    kGaveUp,   // It is not.
  };

  pid_t tid() const { return static_cast<pid_t>(task_.tid); }

  WaitEnd AwaitTrigger(const StopPlan& plan);
  bool IsStopSaferThanLeaving() const;
  WaitEnd AwaitStopOrLeave();
  bool MayLeave();
  bool ReadStop();
  Cause CauseOfStop() const;
  bool IsTriggerPending() const;

  bool Release();
  int SettleStop();
  void SettleTriggerStop(TraceeRegisters& registers);
  void SettleSystemCallStop(TraceeRegisters& registers);
  void SettleAppSignalStop(TraceeRegisters& registers);
  void RepairUnlessNoticed(TraceeRegisters& registers);
  void Repair(TraceeRegisters& registers);
  void ReportChange(const std::string& what);

  TraceeAccess& access_;
  TaskId task_;
  Tracer& tracer_;
  StopTrigger& trigger_;
  StopHistory& history_;
  NoteSink& notes_;

  siginfo_t stop_{};  // Of the latest stop.
  TriggerSignal trigger_signal_ = TriggerSignal::kNotSeen;
  Interruption interruption_ = Interruption::kNone;
  BlockedSystemCall at_last_poll_;
  SystemCallRepair repair_;
  NextSystemCallStop next_system_call_stop_ = NextSystemCallStop::kEntry;
  std::string refusal_;
};

}  // namespace xprof
