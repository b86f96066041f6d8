#include "drivers/user/interrupt_sampler.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "drivers/deep_stacks/stop_obstacles.h"
#include "drivers/tracee/ignored_signals.h"
#include "drivers/tracee/ptrace_constants.h"
#include "drivers/tracee/sample_signal.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// A thread's user time, which weighs its samples, is known in steps of this size.
constexpr uint64_t kShortestStopIntervalNs = 10 * kMillisecond;

Problem ExplainForbiddenStop() {
  const long scope = ReadNumber("/proc/sys/kernel/yama/ptrace_scope", /*fallback=*/0);
  if (scope == 0) return ExplainHiddenProcess();
  return {
      "this user may not trace a running process (kernel.yama.ptrace_scope is " + std::to_string(scope) + ")",
      "run 'sudo sysctl kernel.perf_event_paranoid=2' on the target"};
}

Problem NeedsPerfEvent(const std::string& why) { return {why, "make perf_event usable on the target"}; }

}  // namespace

InterruptSampler::InterruptSampler(TraceeAccess& access, const SamplingRequest& request, SampleSink& sink)
    : access_(access),
      offers_(*request.offers),
      sink_(sink),
      interval_ns_(std::max(request.interval_ns, kShortestStopIntervalNs)),
      sampler_(access, request, sink) {}

DriverDescription InterruptSampler::Describe() const {
  DriverDescription description;
  description.name = kPtraceDriverName;
  description.metrics = {MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric, interval_ns_)};
  return description;
}

uint64_t InterruptSampler::Tick(uint64_t now_ns) {
  constexpr uint64_t kLongestIdleNs = 5 * kSecond;
  // The first sample after a pause must not weigh the time in it.
  if (has_paused_or_resumed_.exchange(false)) {
    for (auto& process : processes_) process.second.threads.clear();
  }
  for (const uint32_t pid : offers_.Take()) Visit(pid, now_ns);

  for (auto process = processes_.begin(); process != processes_.end();) {
    if (now_ns - process->second.visit_ns < kLongestIdleNs) {
      ++process;
      continue;
    }
    sampler_.ForgetMappings(process->first);
    process = processes_.erase(process);
  }
  return kNeverDue;
}

void InterruptSampler::Visit(uint32_t pid, uint64_t now_ns) {
  VisitedProcess& process = processes_[pid];
  process.visit_ns = now_ns;
  const std::map<pid_t, ThreadTimes> earlier = std::exchange(process.threads, {});

  for (const pid_t tid : access_.ListThreads(static_cast<pid_t>(pid))) {
    const TaskId task{pid, static_cast<uint32_t>(tid)};
    const std::vector<std::string> stat = access_.ReadStat(task);
    if (stat.empty()) continue;
    ThreadTimes& times = process.threads[tid];
    times = {StatTimeNs(stat, kStatUserTime), StatTimeNs(stat, kStatSystemTime)};

    const auto before = earlier.find(tid);
    const bool has_only_computed = before != earlier.end() && times.system_ns == before->second.system_ns;
    if (!has_only_computed || stat[kStatState] != "R") continue;

    const bool is_due = times.user_ns >= before->second.user_ns + interval_ns_ && stops_.count(tid) == 0;
    if (is_due) {
      offers_.SetRefusal(pid, TryToStop(task, times.user_ns - before->second.user_ns));
    } else {
      times = before->second;
    }
  }
}

// It is no problem if only this moment is a bad one.
Problem InterruptSampler::TryToStop(TaskId task, uint64_t weight_ns) {
  const TracingHazard hazard = hazards_.Of(task);
  if (hazard != TracingHazard::kNone) return NeedsPerfEvent(xprof::Describe(hazard));
  const StopObstacle obstacle = FindStopObstacle(access_, task);
  if (obstacle == StopObstacle::kForbidden && !access_.HasEnded(task)) return ExplainForbiddenStop();
  if (obstacle == StopObstacle::kDebugged) return NeedsPerfEvent("it is being debugged");
  if (obstacle != StopObstacle::kNone) return {};

  // This look comes last, so that the thread has the least time to block before it is interrupted.
  if (access_.ReadBlockedSystemCall(task).state != BlockedSystemCall::State::kRunning) return {};
  const auto tid = static_cast<pid_t>(task.tid);
  if (!access_.Seize(tid, PTRACE_O_TRACESYSGOOD)) {
    if (errno == EIO) return NeedsPerfEvent("this kernel cannot stop a running process without a signal");
    return access_.HasEnded(task) ? Problem() : ExplainForbiddenStop();
  }

  access_.Interrupt(tid);
  stops_[tid].task = task;
  stops_[tid].weight_ns = weight_ns;
  return {};
}

void InterruptSampler::OnChildStatus(pid_t tid, int status) {
  if (!WIFSTOPPED(status)) {
    stops_.erase(tid);
    return;
  }

  // A thread that has called exec comes under the id of its process.
  if (stops_.count(tid) == 0) stops_[tid].task = TaskOfTid(tid);
  Stop& stop = stops_[tid];
  const int signal = HandleStop(stop, status);
  if (stop.repair.is_active()) {
    access_.Restart(PTRACE_SYSCALL, tid, signal);
  } else if (access_.Restart(PTRACE_DETACH, tid, signal)) {
    stops_.erase(tid);
  }
}

int InterruptSampler::HandleStop(Stop& stop, int status) {
  constexpr int kNoSignal = 0;
  const int event = PtraceEventOfStatus(status);
  const int signal = WSTOPSIG(status);
  const bool is_for_signal = event == 0 && signal != kSystemCallStop;
  TraceeRegisters registers(access_);
  if (!registers.Load(static_cast<pid_t>(stop.task.tid))) return is_for_signal ? signal : kNoSignal;

  if (is_for_signal) {
    RepairIfUnnoticed(stop, registers, signal);
    return signal;
  }

  if (signal == kSystemCallStop) {
    if (stop.is_in_repeated_call) stop.repair.OnSystemCallExit(registers);
    stop.is_in_repeated_call = !stop.is_in_repeated_call;
  } else if (signal == SIGTRAP) {
    const uint64_t weight_ns = std::exchange(stop.weight_ns, 0);
    if (weight_ns != 0) sampler_.Take(stop.task, access_.ReadStat(stop.task), registers, weight_ns);
    RepairIfUnnoticed(stop, registers, kSampleSignal);
  }
  // What is left is a group stop, which the kernel takes up again when we let go.
  return kNoSignal;
}

// A signal that the process notices may rightly interrupt a system call.
void InterruptSampler::RepairIfUnnoticed(Stop& stop, TraceeRegisters& registers, int signal) {
  if (!IsUnnoticedSignal(access_, stop.task, signal)) {
    stop.repair.OnNoticedSignal(registers);
  } else if (stop.repair.Repair(registers) == SystemCallRepair::Result::kInterrupted) {
    ReportInterruptedCall(stop.task);
  }
}

void InterruptSampler::ReportInterruptedCall(TaskId task) {
  const std::string text = NameOf(LeaderOf(task)) + " had a system call interrupted by a stop for a sample.";
  sink_.OnTopicalNote({Severity::kWarning, text, NoteTopic::kRun});
}

// Every thread must be let go. A repaired write that is still blocked by then is ended early, so that it at
// least returns the right count.
void InterruptSampler::Finish() {
  constexpr uint64_t kPatienceNs = 500 * kMillisecond;
  AwaitStops(kPatienceNs);
  for (const auto& entry : stops_) {
    if (entry.second.repair.is_active() && access_.Interrupt(entry.first))
      ReportInterruptedCall(entry.second.task);
  }
  AwaitStops(kPatienceNs);
}

void InterruptSampler::AwaitStops(uint64_t patience_ns) {
  constexpr useconds_t kPauseMicroseconds = 1000;
  const uint64_t deadline_ns = NowNs() + patience_ns;
  while (!stops_.empty() && NowNs() < deadline_ns) {
    int status = 0;
    const pid_t tid = waitpid(/*pid=*/-1, &status, __WALL | WNOHANG);
    if (tid < 0) return;
    if (tid == 0) {
      usleep(kPauseMicroseconds);
    } else {
      OnChildStatus(tid, status);
    }
  }
}

}  // namespace xprof
