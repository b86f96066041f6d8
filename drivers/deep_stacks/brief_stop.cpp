#include "drivers/deep_stacks/brief_stop.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>

#include <cerrno>

#include "drivers/tracee/syscall_timeout.h"
#include "drivers/tracee/ignored_signals.h"
#include "drivers/tracee/timer_installer.h"
#include "target/system/proc_files.h"
#include "target/system/program_rights.h"

namespace xprof {
namespace {

// On a crowded machine a thread can wait this long for a CPU.
constexpr uint64_t kLongestAttemptNs = 200 * kMillisecond;
constexpr uint64_t kCertainStopPollNs = 5 * kMillisecond;

// The stops that ptrace makes up have their event above the signal's number.
int PtraceEventOf(const siginfo_t& stop) { return stop.si_code > 0 ? stop.si_code >> 8 : 0; }

bool ReadSignalInfo(pid_t tid, siginfo_t& info) {
  return Ptrace(PTRACE_GETSIGINFO, tid, 0, reinterpret_cast<uint64_t>(&info)) == 0;
}

bool IsTimedWait(const BlockedCall& blocked) {
  return blocked.state == BlockedCall::State::kInCall && FindTimedCall(blocked.call.number) != nullptr;
}

}  // namespace

bool SignalOnOverflow(const UniqueFd& event, pid_t tid, int signal) {
  const f_owner_ex owner{F_OWNER_TID, tid};
  return fcntl(event.get(), F_SETOWN_EX, &owner) == 0 && fcntl(event.get(), F_SETSIG, signal) == 0 &&
         fcntl(event.get(), F_SETFL, O_ASYNC) == 0;
}

bool CanStayTraced(TaskId task, const BlockedCall& call, bool sits_out_waits) {
  if (call.state == BlockedCall::State::kRunning) return true;
  return sits_out_waits && IsResumedExactly(task, call);
}

BriefStop::Result BriefStop::Run(const Plan& plan, const std::function<void(const TraceeRegisters&)>& take) {
  trigger_ = OpenPerfEvent(plan.trigger, tid_, -1);
  if (!trigger_ || !SignalOnOverflow(trigger_, tid_, SIGSTOP)) return Result::kNoEvent;
  trigger_number_ = trigger_.get();
  if (Ptrace(kPtraceSeize, tid_, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC) != 0)
    return Result::kNotSeized;
  constexpr int kOverflows = 1;
  ioctl(trigger_.get(), perf::kIocRefresh, kOverflows);

  const bool is_stopped = AwaitStop(plan);
  // Closing waits for a signal that is on its way, so afterwards it is either pending or will never come.
  trigger_.Reset();
  if (!is_stopped && IsStopSaferThanLeaving(plan)) awaits_interruption_ = Ptrace(kPtraceInterrupt, tid_) == 0;
  if (!is_stopped && !AwaitStopOrLeave()) return Result::kAbandoned;
  TraceeRegisters registers;
  const bool is_sample = IsTriggerStop() && registers.Load(tid_);
  if (is_sample) take(registers);
  if (!Release()) return Result::kAbandoned;
  return is_sample ? Result::kStopped : Result::kMissed;
}

// False when it is no use, or not safe, to wait longer.
bool BriefStop::AwaitStop(const Plan& plan) {
  const uint64_t deadline_ns = NowNs() + kLongestAttemptNs;
  for (;;) {
    tracer_.AwaitTraceeStatus(plan.poll_ns);
    if (ReadStop()) return true;
    const BlockedCall call = ReadBlockedCall(task_);
    was_in_timed_wait_ = IsTimedWait(call);
    if (NowNs() > deadline_ns || !CanStayTraced(task_, call, plan.sits_out_waits)) return false;
    if (ReadEventCounts(trigger_.get()).enabled_ns > plan.longest_run_ns) return false;
  }
}

// While a tracer is leaving, an ignored signal can still end a timed wait with EINTR, and nobody would be
// there to mend it. A stop has no such gap. The wait began after the last poll, so it can begin anew.
bool BriefStop::IsStopSaferThanLeaving(const Plan& plan) const {
  if (!plan.has_met_ignored_signal && !HasChildren(task_)) return false;  // Then such signals are unlikely.
  const BlockedCall call = ReadBlockedCall(task_);
  if (call.state == BlockedCall::State::kInCall) return IsTimedWait(call);
  // It may be in the kernel, where a stop cuts a long read short just as those signals do.
  return was_in_timed_wait_ || plan.has_met_ignored_signal;
}

// False when the tracer is to leave, which it does unless a stop has come or must come.
bool BriefStop::AwaitStopOrLeave() {
  // The kernel goes from a pending signal to its stop under one lock, so looking in this order misses none.
  const auto may_leave = [this] {
    const bool must_stop = (repair_.active() || awaits_interruption_) && !HasEnded(task_);
    return !must_stop && !IsTriggerPending() && !ReadStop();
  };
  while (!ReadStop()) {
    if (tracer_.Leave(may_leave)) return false;
    tracer_.AwaitTraceeStatus(kCertainStopPollNs);
  }
  return true;
}

bool BriefStop::ReadStop() {
  if (ReadSignalInfo(tid_, stop_)) return true;
  // A thread that calls exec takes over the id of its process.
  const auto pid = static_cast<pid_t>(task_.pid);
  if (pid == tid_ || !ReadSignalInfo(pid, stop_)) return false;
  tid_ = pid;
  task_.tid = task_.pid;
  return true;
}

bool BriefStop::IsTriggerStop() const {
  const bool is_from_file = stop_.si_code == POLL_IN || stop_.si_code == POLL_HUP;
  return stop_.si_signo == SIGSTOP && is_from_file && stop_.si_fd == trigger_number_;
}

bool BriefStop::IsTriggerPending() const {
  if (was_triggered_ || HasEnded(task_)) return false;
  return (SignalSetOf(ReadSmallFile(TaskPath(task_, "status")), "SigPnd") & SignalBit(SIGSTOP)) != 0;
}

// False when the tracer is to leave instead.
bool BriefStop::Release() {
  for (;;) {
    const auto signal = static_cast<uint64_t>(SettleStop());
    if (!repair_.active() && !IsTriggerPending()) {
      if (Ptrace(PTRACE_DETACH, tid_, 0, signal) == 0) return true;
    } else {
      Ptrace(repair_.active() ? PTRACE_SYSCALL : PTRACE_CONT, tid_, 0, signal);
    }
    if (!AwaitStopOrLeave()) return false;
  }
}

// Undoes what the stop did to a call, and returns the signal that the thread must still get.
int BriefStop::SettleStop() {
  if (PtraceEventOf(stop_) == PTRACE_EVENT_EXEC && WasDeniedRights(task_))
    ReportChange("did not gain its setuid rights, because it was started");
  TraceeRegisters registers;
  const bool is_our_interruption = PtraceEventOf(stop_) == kPtraceEventStop && stop_.si_signo == SIGTRAP;
  awaits_interruption_ = false;  // Any stop takes its place.
  if (is_our_interruption && registers.Load(tid_) && IsUnnoticedSignal(task_, kSampleSignal))
    MendCall(registers);
  if (PtraceEventOf(stop_) != 0) return 0;
  if (!registers.Load(tid_)) return IsTriggerStop() ? 0 : stop_.si_signo;
  if (stop_.si_signo == SIGTRAP && stop_.si_code == kCallStop) {
    is_in_call_ = !is_in_call_;
    if (!is_in_call_) repair_.OnCallExit(registers);
    return 0;
  }
  if (IsTriggerStop()) {
    was_triggered_ = true;
    // A hardware counter's interrupt can come just after the thread has entered a call.
    const bool skidded = kArgumentsSurvive && registers.IsLeavingCall();
    if (skidded && IsUnnoticedSignal(task_, kSampleSignal)) MendCall(registers);
    return 0;
  }
  const bool is_unnoticed = stop_.si_signo != kSampleSignal && IsUnnoticedSignal(task_, stop_.si_signo);
  has_met_ignored_signal_ = has_met_ignored_signal_ || is_unnoticed;
  if (is_unnoticed) {
    MendCall(registers);
  } else {
    repair_.OnNoticedSignal(registers);
  }
  return stop_.si_signo;
}

// The call began within one poll, so its timeout can begin anew.
void BriefStop::MendCall(TraceeRegisters& registers) {
  if (repair_.Resume(registers, NowNs()) != CallRepair::Result::kInterrupted) return;
  has_interrupted_call_ = true;
  ReportChange("had a system call interrupted");
}

void BriefStop::ReportChange(const std::string& what) {
  const std::string text =
      NameOf({task_.pid, task_.pid}) + " " + what +
      " in the moment of a stop for a deep stack. -knob stack-size=8192 avoids all such stops.";
  sink_.OnTopicalNote({Severity::kWarning, text, NoteTopic::kRun});
}

}  // namespace xprof
