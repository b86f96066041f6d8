// The part of StopHandler that deals with stops for signals. Our own signals give the samples.
#include <unistd.h>

#include <cerrno>

#include "drivers/ptrace/app_effects.h"
#include "drivers/ptrace/stop_handler.h"
#include "drivers/tracee/sample_signal.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// The C library sends the same signal between the app's own threads. A sender outside the receiver's pid
// namespace shows as pid 0.
bool IsFromThisProcess(const siginfo_t& info) {
  return info.si_code == SI_TKILL && (info.si_pid == getpid() || info.si_pid == 0);
}

}  // namespace

void StopHandler::OnSignalStop(TracedThread& thread, int signal) {
  if (source_ != nullptr && ServeOwnStop(thread, signal)) return;
  if (signal == SIGSTOP && thread.awaits_first_stop) {
    thread.awaits_first_stop = false;
    Resume(thread);
    return;
  }

  // Under PTRACE_ATTACH a group stop looks like a signal's, except that it has no siginfo.
  siginfo_t info{};
  if (!access_.ReadSignalInfo(thread.tid(), info)) {
    if (errno == EINVAL) OnGroupStop(thread, signal);
    return;
  }

  thread.position = Position::kInOwnCode;
  TraceeRegisters registers(access_);
  if (!registers.Load(thread.tid())) {
    Resume(thread, signal);
  } else if (signal == kSampleSignal && IsFromOurTimer(info)) {
    OnTimerSignal(thread, registers, info);
    Resume(thread);
  } else if (signal == kSampleSignal && IsFromThisProcess(info)) {
    OnDirectSignal(thread, registers);
    Resume(thread);
  } else {
    hidden_stops_.OnSignal(thread.id, info);
    if (waits_) waits_->OnSignal(thread.id, signal);
    OnAppSignal(thread, registers, signal);
    Resume(thread, signal);
  }
}

void StopHandler::OnAppSignal(TracedThread& thread, TraceeRegisters& registers, int signal) {
  const bool is_unnoticed = IsUnnoticedSignal(access_, thread.id, signal);
  if (is_unnoticed) ignored_signals_.OnTaken(thread.id.pid);

  // Being stopped and continued interrupts a system call without us too, so that is not repaired.
  const bool follows_group_stop = thread.group_stop != GroupStop::kNone;
  thread.group_stop = GroupStop::kNone;
  if (is_unnoticed && !follows_group_stop) {
    ReportRepair(thread.repair.Repair(registers), thread.id, sink_);
  } else {
    thread.repair.OnNoticedSignal(registers);
    thread.pacing.OnNoticedSignal();
  }
}

void StopHandler::OnTimerSignal(TracedThread& thread, const TraceeRegisters& registers,
                                const siginfo_t& info) {
  thread.group_stop = GroupStop::kNone;

  // In the fast phase the direct signals take the samples, but they miss a thread that hurries from one
  // system call to the next, or that runs only while the agent does not.
  const bool has_recent_sample = access_.NowNs() - thread.last_sample_ns < interval_ns_;
  if (schedule_.is_fast() && has_recent_sample) return;

  const std::vector<std::string> stat = access_.ReadStat(thread.id);
  ThreadClocks clocks;
  clocks.user_ns = UserTimeNs(stat);
  clocks.run_ns = access_.ReadRunTimeNs(thread.id);
  const uint64_t ticked_ns = interval_ns_ * (1 + static_cast<uint64_t>(info.si_overrun));
  const uint64_t weight_ns = thread.weights.WeighTimerSample(ticked_ns, interval_ns_, clocks);

  sampler_.Take(thread.id, stat, registers, weight_ns);
  thread.last_sample_ns = access_.NowNs();
  schedule_.OnTimerSample();
}

void StopHandler::OnDirectSignal(TracedThread& thread, const TraceeRegisters& registers) {
  const bool crossed_system_call = thread.direct_signal == DirectSignal::kCrossedSystemCall;
  const uint64_t wall_ns = thread.direct_signal_wall_ns;
  thread.direct_signal = DirectSignal::kNone;
  thread.direct_signal_wall_ns = 0;

  // The signal counts only if it found the thread in its own code, not on its way to or from a system call.
  const bool made_system_calls = thread.activity == SampleWeights::Activity::kMadeSystemCalls;
  const bool has_just_returned = made_system_calls && registers.pc() == thread.last_exit_pc;
  if (crossed_system_call) return;
  if (has_just_returned) {
    thread.pacing.OnFoundUnmoved(access_.NowNs());
    return;
  }

  ThreadClocks clocks;
  clocks.run_ns = access_.ReadRunTimeNs(thread.id);
  const std::vector<std::string> stat = access_.ReadStat(thread.id);
  clocks.user_ns = UserTimeNs(stat);
  const uint64_t weight_ns = thread.weights.WeighDirectSample(wall_ns, thread.activity, clocks);
  if (weight_ns > 0) sampler_.Take(thread.id, stat, registers, weight_ns);

  if (made_system_calls) ReportIfWithoutTimer(thread, clocks.run_ns);
  thread.activity = SampleWeights::Activity::kOnlyOwnCode;
  thread.last_sample_ns = access_.NowNs();
  thread.pacing.OnSample(thread.last_sample_ns);
  schedule_.OnDirectSample(thread.last_sample_ns);
}

// Direct signals miss part of the time of a thread that makes system calls. For a short-lived thread that is
// not worth a warning.
void StopHandler::ReportIfWithoutTimer(TracedThread& thread, uint64_t run_ns) {
  constexpr uint64_t kLeastRunTimeNs = 100 * kMillisecond;
  if (!thread.timer.has_failed() || thread.has_reported_no_timer || run_ns < kLeastRunTimeNs) return;
  sink_.OnGap({GapCause::kNoTimer, NameOf(LeaderOf(thread.id))});
  thread.has_reported_no_timer = true;
}

}  // namespace xprof
