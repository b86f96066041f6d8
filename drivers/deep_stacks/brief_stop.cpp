#include "drivers/deep_stacks/brief_stop.h"

#include <sys/ptrace.h>

#include <cerrno>

#include "drivers/deep_stacks/stop_obstacles.h"
#include "drivers/tracee/ignored_signals.h"
#include "drivers/tracee/ptrace_constants.h"
#include "drivers/tracee/sample_signal.h"
#include "drivers/tracee/syscall_timeout.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"
#include "target/system/program_rights.h"

namespace xprof {
namespace {

// On a crowded machine a thread can wait this long for a CPU.
constexpr uint64_t kLongestAttemptNs = 200 * kMillisecond;
// For a stop that is certain to come. The main thread normally wakes us for it much sooner.
constexpr uint64_t kCertainStopPollNs = 5 * kMillisecond;

bool IsTimedWait(const BlockedSystemCall& blocked) {
  return blocked.state == BlockedSystemCall::State::kInSystemCall &&
         FindTimedSystemCall(blocked.call.number) != nullptr;
}

}  // namespace

BriefStop::Result BriefStop::Run(const StopPlan& plan, const TakeSample& take_sample) {
  if (!trigger_.Open(tid())) {
    refusal_ = ErrnoText(errno);
    return Result::kNoTrigger;
  }
  if (!access_.Seize(tid(), PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC)) {
    refusal_ = ErrnoText(errno);
    return Result::kNotSeized;
  }
  trigger_.Arm();

  const WaitEnd end = AwaitTrigger(plan);
  trigger_.Close();
  if (end == WaitEnd::kGaveUp) {
    if (IsStopSaferThanLeaving() && access_.Interrupt(tid())) interruption_ = Interruption::kRequested;
    if (AwaitStopOrLeave() == WaitEnd::kGaveUp) return Result::kAbandoned;
  }

  TraceeRegisters registers(access_);
  const bool is_sample = CauseOfStop() == Cause::kTrigger && registers.Load(tid());
  if (is_sample) take_sample(registers);
  if (!Release()) return Result::kAbandoned;
  return is_sample ? Result::kSampled : Result::kMissed;
}

// Gives up when it is no use, or not safe, to wait longer.
BriefStop::WaitEnd BriefStop::AwaitTrigger(const StopPlan& plan) {
  const uint64_t deadline_ns = access_.NowNs() + kLongestAttemptNs;
  for (;;) {
    tracer_.AwaitTraceeStatus(plan.poll_ns);
    if (ReadStop()) return WaitEnd::kStopped;

    at_last_poll_ = access_.ReadBlockedSystemCall(task_);
    if (access_.NowNs() > deadline_ns) return WaitEnd::kGaveUp;
    if (!CanStayTraced(task_, at_last_poll_, plan.manner)) return WaitEnd::kGaveUp;
    if (trigger_.ReadRunTimeNs() > plan.longest_run_ns) return WaitEnd::kGaveUp;
  }
}

// While a tracer is leaving, an ignored signal can still end a timed wait with EINTR, and nobody would be
// there to repair that. A stop has no such gap. It makes the wait's timeout begin anew, which costs little,
// since the wait began after the poll before the last.
bool BriefStop::IsStopSaferThanLeaving() const {
  const bool expects_ignored_signals = history_.has_met_ignored_signal || access_.HasChildren(task_);
  if (!expects_ignored_signals) return false;

  const BlockedSystemCall blocked = access_.ReadBlockedSystemCall(task_);
  if (blocked.state == BlockedSystemCall::State::kInSystemCall) return IsTimedWait(blocked);
  // A running thread may be in the kernel, where a stop cuts a long read short just as those signals do.
  return IsTimedWait(at_last_poll_) || history_.has_met_ignored_signal;
}

// Gives up, by leaving, unless a stop has come or must come.
BriefStop::WaitEnd BriefStop::AwaitStopOrLeave() {
  while (!ReadStop()) {
    if (tracer_.Leave([this] { return MayLeave(); })) return WaitEnd::kGaveUp;
    tracer_.AwaitTraceeStatus(kCertainStopPollNs);
  }
  return WaitEnd::kStopped;
}

bool BriefStop::MayLeave() {
  const bool needs_stop = repair_.is_active() || interruption_ == Interruption::kRequested;
  if (needs_stop && !access_.HasEnded(task_)) return false;
  // The kernel goes from a pending signal to its stop under one lock, so looking in this order misses none.
  return !IsTriggerPending() && !ReadStop();
}

// Whether the thread is stopped. If so, `stop_` says why.
bool BriefStop::ReadStop() {
  if (access_.ReadSignalInfo(tid(), stop_)) return true;

  // A thread that calls exec takes over the id of its process.
  if (IsLeader(task_) || !access_.ReadSignalInfo(static_cast<pid_t>(task_.pid), stop_)) return false;
  task_ = LeaderOf(task_);
  return true;
}

BriefStop::Cause BriefStop::CauseOfStop() const {
  const int event = PtraceEventOfCode(stop_.si_code);
  if (event == PTRACE_EVENT_EXEC) return Cause::kExec;
  if (event == kPtraceEventStop && stop_.si_signo == SIGTRAP) return Cause::kOurInterruption;
  if (event != 0) return Cause::kOtherEvent;
  if (stop_.si_signo == SIGTRAP && stop_.si_code == kSystemCallStop) return Cause::kSystemCall;

  const bool is_from_file = stop_.si_code == POLL_IN || stop_.si_code == POLL_HUP;
  const bool is_trigger = stop_.si_signo == SIGSTOP && is_from_file && stop_.si_fd == trigger_.descriptor();
  return is_trigger ? Cause::kTrigger : Cause::kAppSignal;
}

bool BriefStop::IsTriggerPending() const {
  if (trigger_signal_ == TriggerSignal::kSwallowed || access_.HasEnded(task_)) return false;
  return (SignalSetOf(access_.ReadStatus(task_), "SigPnd") & SignalBit(SIGSTOP)) != 0;
}

// Takes the stopped thread through the further stops that must come, and then detaches. False if the tracer
// has left instead.
bool BriefStop::Release() {
  for (;;) {
    const int signal = SettleStop();
    if (repair_.is_active()) {
      access_.Restart(PTRACE_SYSCALL, tid(), signal);
    } else if (IsTriggerPending()) {
      access_.Restart(PTRACE_CONT, tid(), signal);
    } else if (access_.Restart(PTRACE_DETACH, tid(), signal)) {
      return true;
    }
    if (AwaitStopOrLeave() == WaitEnd::kGaveUp) return false;
  }
}

// Undoes what the stop has done to a system call, and returns the signal that the thread must still get.
int BriefStop::SettleStop() {
  constexpr int kNoSignal = 0;
  interruption_ = Interruption::kNone;  // Any stop takes its place.
  TraceeRegisters registers(access_);
  const Cause cause = CauseOfStop();
  switch (cause) {
    case Cause::kExec:
      if (WasDeniedRights(task_)) ReportChange("did not gain its setuid rights, because it was started");
      return kNoSignal;
    case Cause::kOurInterruption:
      if (registers.Load(tid())) RepairUnlessNoticed(registers);
      return kNoSignal;
    case Cause::kOtherEvent:
      return kNoSignal;
    case Cause::kTrigger:
      if (registers.Load(tid())) SettleTriggerStop(registers);
      return kNoSignal;
    case Cause::kSystemCall:
      if (!registers.Load(tid())) return stop_.si_signo;
      SettleSystemCallStop(registers);
      return kNoSignal;
    case Cause::kAppSignal:
      break;
  }
  if (registers.Load(tid())) SettleAppSignalStop(registers);
  return stop_.si_signo;
}

void BriefStop::SettleTriggerStop(TraceeRegisters& registers) {
  trigger_signal_ = TriggerSignal::kSwallowed;
  // A hardware counter's interrupt can come just after the thread has entered a system call. Where the
  // arguments do not survive, that cannot be told for sure from a thread that has just returned from one.
  const bool has_skidded = registers.arguments_survive() && registers.IsLeavingSystemCall();
  if (has_skidded) RepairUnlessNoticed(registers);
}

// The first attempt was not seen to start, so the repair has no timeout to write at the entry.
void BriefStop::SettleSystemCallStop(TraceeRegisters& registers) {
  if (next_system_call_stop_ == NextSystemCallStop::kEntry) {
    next_system_call_stop_ = NextSystemCallStop::kExit;
    return;
  }
  next_system_call_stop_ = NextSystemCallStop::kEntry;
  repair_.OnSystemCallExit(registers);
}

void BriefStop::SettleAppSignalStop(TraceeRegisters& registers) {
  // This sampler never sends kSampleSignal, so here it is the C library's own, which has a handler.
  const int signal = stop_.si_signo;
  if (signal != kSampleSignal && IsUnnoticedSignal(access_, task_, signal)) {
    history_.has_met_ignored_signal = true;
    Repair(registers);
  } else {
    repair_.OnNoticedSignal(registers);
  }
}

// For a stop of our own. If a signal waits that the app will notice, the interruption is rightly that one's.
void BriefStop::RepairUnlessNoticed(TraceeRegisters& registers) {
  if (IsUnnoticedSignal(access_, task_, kSampleSignal)) Repair(registers);
}

// The system call began within one poll, so a timeout that begins anew is not worth a warning.
void BriefStop::Repair(TraceeRegisters& registers) {
  if (repair_.Repair(registers) != SystemCallRepair::Result::kInterrupted) return;
  history_.has_interrupted_system_call = true;
  ReportChange("had a system call interrupted");
}

void BriefStop::ReportChange(const std::string& what) {
  const std::string text =
      NameOf(LeaderOf(task_)) + " " + what +
      " in the moment of a stop for a deep stack. -knob stack-size=8192 avoids all such stops.";
  notes_.OnTopicalNote({Severity::kWarning, text, NoteTopic::kRun});
}

}  // namespace xprof
