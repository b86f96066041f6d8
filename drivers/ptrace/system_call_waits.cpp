#include "drivers/ptrace/system_call_waits.h"

#include <sys/syscall.h>

#include <csignal>
#include <string>

#include "drivers/ptrace/status_numbers.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

bool KillsProcess(const std::string& status, int signal) {
  constexpr uint64_t kHarmlessByDefault = SignalBit(SIGCHLD) | SignalBit(SIGURG) | SignalBit(SIGWINCH) |
                                          SignalBit(SIGCONT) | SignalBit(SIGSTOP) | SignalBit(SIGTSTP) |
                                          SignalBit(SIGTTIN) | SignalBit(SIGTTOU);
  const uint64_t harmless =
      kHarmlessByDefault | SignalSetOf(status, "SigCgt") | SignalSetOf(status, "SigIgn");
  return (harmless & SignalBit(signal)) == 0;
}

}  // namespace

SystemCallWaits::SystemCallWaits(TraceeAccess& access, StopSampler& sampler, SampleSink& sink)
    : access_(access),
      sampler_(sampler),
      sink_(sink),
      time_metric_(sink.NewMetricId()),
      count_metric_(sink.NewMetricId()) {}

std::vector<MetricRecord> SystemCallWaits::Metrics() const {
  return {MakeMetric(MetricRole::kWaitTime, time_metric_), MakeMetric(MetricRole::kWaitCount, count_metric_)};
}

void SystemCallWaits::OnStop(pid_t tid) {
  const auto call = calls_.find(tid);
  if (call != calls_.end()) ++call->second.switch_count;
}

void SystemCallWaits::OnEntry(TaskId task, const TraceeRegisters& registers) {
  const long number = registers.system_call().number;
  if (number == SYS_exit_group) EndCallsOfProcess(task);
  const bool has_no_exit = number == SYS_exit_group || number == SYS_exit;
  if (has_no_exit) return;

  OpenCall& call = calls_[registers.tid()];
  call.task = task;
  call.number = number;
  call.registers = registers.ForUnwinding();
  call.switch_count = ReadSwitchCount(task);
  call.run_ns = access_.ReadRunTimeNs(task);
  call.start_ns = access_.NowNs();
}

void SystemCallWaits::OnExit(TaskId task) {
  const auto call = calls_.find(static_cast<pid_t>(task.tid));
  if (call == calls_.end()) return;
  ReportIfBlocked(call->second, task);
  calls_.erase(call);
}

void SystemCallWaits::OnSignal(TaskId task, int signal) {
  if (KillsProcess(access_.ReadStatus(task), signal)) EndCallsOfProcess(task);
}

// The other threads will die without another stop. Their stacks can still be read through the stopped one.
void SystemCallWaits::EndCallsOfProcess(TaskId stopped) {
  for (auto call = calls_.begin(); call != calls_.end();) {
    if (call->second.task.pid != stopped.pid) {
      ++call;
      continue;
    }
    ReportIfBlocked(call->second, stopped);
    call = calls_.erase(call);
  }
}

void SystemCallWaits::ReportIfBlocked(const OpenCall& call, TaskId stopped) {
  Wait wait = WaitUntilNow(call);
  if (ReadSwitchCount(call.task) == call.switch_count) return;

  // The run time reads as zero if the thread has been killed meanwhile.
  const uint64_t run_ns = access_.ReadRunTimeNs(call.task);
  if (run_ns > call.run_ns) wait.start_ns += run_ns - call.run_ns;
  if (wait.start_ns < wait.end_ns) sampler_.TakeWait(wait, call.registers, static_cast<pid_t>(stopped.tid));
}

// The thread was killed without warning, and nothing can be read of it any more.
void SystemCallWaits::OnEnd(pid_t tid) {
  // Hardly any system call takes this long without blocking.
  constexpr uint64_t kShortestWaitNs = 10 * kMillisecond;

  const auto call = calls_.find(tid);
  if (call == calls_.end()) return;
  Wait wait = WaitUntilNow(call->second);
  wait.stand_in = kMissedWaitName;
  const bool has_called_exec = call->second.number == SYS_execve;
  if (!has_called_exec && wait.end_ns - wait.start_ns >= kShortestWaitNs) sink_.OnWait(wait);
  calls_.erase(call);
}

Wait SystemCallWaits::WaitUntilNow(const OpenCall& call) const {
  Wait wait;
  wait.start_ns = call.start_ns;
  wait.end_ns = access_.NowNs();
  wait.task = call.task;
  wait.metric = time_metric_;
  return wait;
}

uint32_t SystemCallWaits::ReadSwitchCount(TaskId task) const {
  return NumberInStatus(access_.ReadStatus(task), "voluntary_ctxt_switches");
}

}  // namespace xprof
