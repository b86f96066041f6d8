#include "drivers/ptrace/ptrace_driver.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "drivers/ptrace/app_effects.h"
#include "drivers/ptrace/attach.h"
#include "drivers/ptrace/syscall_filter.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"
#include "target/system/program_rights.h"
#include "target/system/thread_priority.h"

namespace xprof {
namespace {

constexpr uint64_t kDefaultIntervalNs = 4 * kMillisecond;
constexpr uint64_t kFastIntervalNs = 100 * kMicrosecond;
// Watching slows a program that makes many calls, so its fast phase may last longer to see as much.
constexpr uint64_t kFastSamplesWanted = 30;
constexpr uint64_t kLongFastPhaseNs = 10 * kFastPhaseNs;
// On a slow target even that may pass with next to nothing seen.
constexpr uint64_t kFastSamplesNeeded = 5;
constexpr uint64_t kLongestFastPhaseNs = 40 * kFastPhaseNs;

constexpr uint64_t kLeastGapCpuNs = 100 * kMillisecond;

uint64_t KernelTickNs() {
  timespec tick{};
  return clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 ? static_cast<uint64_t>(tick.tv_nsec) : 0;
}

uint32_t StatusNumber(const std::string& status, const char* name) {
  return static_cast<uint32_t>(std::strtoul(FieldOf(status, name).c_str(), nullptr, 10));
}

pid_t EventTid(pid_t tid) {
  unsigned long message = 0;
  Ptrace(PTRACE_GETEVENTMSG, tid, 0, reinterpret_cast<uint64_t>(&message));
  return static_cast<pid_t>(message);
}

}  // namespace

PtraceDriver::PtraceDriver(const SamplingRequest& request, SampleSink& sink)
    : sink_(sink),
      wanted_interval_ns_(request.interval_ns),
      interval_ns_(
          std::max(request.interval_ns != 0 ? request.interval_ns : kDefaultIntervalNs, KernelTickNs())),
      sampler_(request.stacks, request.stack_bytes, sink),
      leak_checks_([this](pid_t tid, int signal) { Resume(tasks_.at(tid), signal); }) {}

void PtraceDriver::PrepareChild() const { InstallCallFilter(); }

Problem PtraceDriver::Open(pid_t pid) {
  tasks_[pid].id = {static_cast<uint32_t>(pid), static_cast<uint32_t>(pid)};
  ignored_.OnStart(tasks_[pid].id, 0);
  return AttachToChild(pid, is_seized_);
}

DriverDescription PtraceDriver::Describe() const {
  return {"ptrace", false, {{kCpuTimeMetric, "CPU Time", Unit::kNanoseconds, interval_ns_}}};
}

void PtraceDriver::Start() {
  // Only now, or the app would inherit them.
  prctl(PR_SET_TIMERSLACK, 1000);
  MakeThreadPrompt();
  cpu_before_ns_ = ChildrenCpuTime().total_ns();
  if (wanted_interval_ns_ != 0 && wanted_interval_ns_ < interval_ns_) {
    sink_.OnNote(Severity::kNote,
                 "The ptrace driver cannot sample faster than the kernel ticks, which is every " +
                     std::to_string(interval_ns_ / kMillisecond) + " ms here.");
  }
}

std::vector<TotalRecord> PtraceDriver::Totals() {
  const uint64_t cpu_ns = ChildrenCpuTime().total_ns() - cpu_before_ns_;
  return {{kCpuTimeMetric, cpu_ns, cpu_ns, cpu_ns}};
}

void PtraceDriver::OnChildStatus(pid_t tid, int status) {
  if (!WIFSTOPPED(status)) return OnEnd(tid);
  Task& task = Adopt(tid, nullptr);
  const int signal = WSTOPSIG(status);
  if (status >> 16 != 0) return OnEvent(task, status >> 16, signal);
  if (signal != kCallStop) return OnSignal(task, signal);
  task.in_call = !task.in_call;
  last_call_ns_ = NowNs();
  task.was_stopped_by_signal = false;
  TraceeRegisters registers;
  if (!registers.Load(tid)) return Resume(task);
  if (task.in_call) {
    OnCallEntry(task, registers);
  } else {
    OnCallExit(task, registers);
  }
  Resume(task);
}

// A new task is heard of twice, in either order: at its own first stop and at its parent's.
PtraceDriver::Task& PtraceDriver::Adopt(pid_t tid, const Task* parent) {
  const auto known = tasks_.find(tid);
  if (known != tasks_.end()) return known->second;
  const std::string status = ReadSmallFile(ProcPath(tid, "status"));
  Task& task = tasks_[tid];
  task.id = {StatusNumber(status, "Tgid"), static_cast<uint32_t>(tid)};
  task.awaits_first_stop = true;
  const uint32_t parent_pid = task.id.pid != task.id.tid ? task.id.pid : StatusNumber(status, "PPid");
  sink_.OnFork(NowNs(), parent != nullptr ? parent->id : TaskId{parent_pid, parent_pid}, task.id);
  ignored_.OnStart(task.id, parent_pid);
  leak_checks_.OnStart(task.id, parent_pid);
  const auto creator = tasks_.find(static_cast<pid_t>(parent_pid));
  if (parent == nullptr && creator != tasks_.end()) parent = &creator->second;
  task.is_sampled = parent != nullptr ? parent->is_sampled : TraceeRegisters().Load(tid);
  if (leak_checks_.IsHelper(tid)) task.is_sampled = false;
  AvoidSandboxes(task);
  return task;
}

void PtraceDriver::OnEnd(pid_t tid) {
  const auto found = tasks_.find(tid);
  if (found == tasks_.end()) return;
  const Task& task = found->second;
  sink_.OnExit(NowNs(), task.id);
  ignored_.OnEnd(task.id, NowNs());
  if (task.id.pid == task.id.tid) {
    stale_timers_.erase(task.id.pid);
    sampler_.ForgetMappings(task.id.pid);
  } else if (task.timer.timer() >= 0) {
    stale_timers_[task.id.pid].push_back(task.timer.timer());
  }
  tasks_.erase(found);
  leak_checks_.OnEnd(tid);
}

void PtraceDriver::OnEvent(Task& task, int event, int signal) {
  if (event == kPtraceEventStop) {
    task.awaits_first_stop = false;
    return signal == SIGTRAP ? Resume(task) : OnGroupStop(task);
  }
  TraceeRegisters registers;
  if (event == PTRACE_EVENT_EXEC) {
    if (!OnExec(task)) return;
  } else if (event != kPtraceEventSeccomp) {
    // The child may have stopped, run and ended before this stop was reported.
    const pid_t child = EventTid(task.tid());
    const std::string status = tasks_.count(child) == 0 ? ReadSmallFile(ProcPath(child, "status")) : "";
    if (StatusNumber(status, "TracerPid") != 0) Adopt(child, &task);
  } else if (registers.Load(task.tid())) {
    OnFilteredCall(task, registers);
  }
  task.in_call = true;
  Resume(task);
}

// See call_filter.cpp for the calls that get here.
void PtraceDriver::OnFilteredCall(Task& task, TraceeRegisters& registers) {
  has_filter_ = true;
  sampler_.TrustForgetting();
  const SystemCall call = registers.call();
  if (call.number == SYS_mmap || call.number == SYS_mprotect) {
    const bool maps_file = call.number == SYS_mmap && (call.arguments[3] & MAP_ANONYMOUS) == 0;
    task.new_code = maps_file ? NewCode::kFile : NewCode::kAnonymous;
  }
  if (call.number == SYS_clone) leak_checks_.OnUntracedClone(task.id, registers);
  if (TracesOurTracee(call)) ReportEffect(AppEffect::kOwnPtraceRefused, task.id, sink_);
  if (AsksForStrictMode(call)) ReportEffect(AppEffect::kStrictModeRefused, task.id, sink_);
  task.was_stopped_by_signal = false;
  task.awaits_exit = ignored_.HasThreads(task.id.pid);
  task.repair.Remember(registers, NowNs());
}

bool PtraceDriver::TracesOurTracee(const SystemCall& call) const {
  if (call.number != SYS_ptrace) return false;
  if (static_cast<int>(call.arguments[0]) == PTRACE_TRACEME) return true;
  const auto target = static_cast<pid_t>(call.arguments[1]);
  return std::any_of(tasks_.begin(), tasks_.end(),
                     [&](const auto& entry) { return InnerTidOf(entry.first) == target; });
}

// False if it has let the task go.
bool PtraceDriver::OnExec(Task& task) {
  // Whichever thread called exec has taken over the leader's id.
  const TaskId id = task.id;
  const pid_t caller = EventTid(task.tid());
  if (caller != task.tid()) OnEnd(caller);
  task = Task();
  task.id = id;
  // The thread's clocks go on, and what they show is the old program's.
  task.ledger = UserTimeLedger(UserTimeNs(ReadStatFields(TaskPath(id, "stat"))));
  task.sampled_cpu_ns = static_cast<uint64_t>(ReadNumber(TaskPath(id, "schedstat"), 0));
  stale_timers_.erase(id.pid);
  sampler_.ForgetMappings(id.pid);
  const uint64_t now_ns = NowNs();
  const std::string name = NameOf(id);
  sink_.OnExec(now_ns, id.pid, name, /*is_certain=*/true);
  if (first_exec_ns_ == 0) {
    first_exec_ns_ = last_tick_ns_ = now_ns;
    own_filter_count_ = FieldOf(ReadSmallFile(TaskPath(id, "status")), "Seccomp_filters");
  }
  if (WasDeniedRights(id)) ReportEffect(AppEffect::kRightsDenied, id, sink_);
  // With a filter there is no letting go, since the calls that it stops at would fail. But then the driver
  // sees a leak check or a debugger coming.
  if (!has_filter_ && hazards_.Of(id) != TracingHazard::kNone) {
    const pid_t tid = task.tid();
    sink_.OnGap({GapCause::kLeftUntraced, name});
    Ptrace(PTRACE_DETACH, tid);
    OnEnd(tid);
    return false;
  }
  AvoidSandboxes(task);
  task.is_sampled = CanBeSampled(task, name);
  return true;
}

bool PtraceDriver::CanBeSampled(const Task& task, const std::string& name) {
  TraceeRegisters registers;
  if (!registers.Load(task.tid())) {
    if (!HasEnded(task.id)) sink_.OnGap({GapCause::k32Bit, name});
    return false;
  }
  if (access(TaskPath(task.id, "exe").c_str(), F_OK) != 0 && errno == EACCES) {
    sink_.OnGap({GapCause::kUnreadable, name});
    return false;
  }
  return true;
}

// The app's own filter might kill it for the calls that make a timer.
void PtraceDriver::AvoidSandboxes(Task& task) {
  if (FieldOf(ReadSmallFile(TaskPath(task.id, "status")), "Seccomp_filters") != own_filter_count_)
    task.timer.GiveUp();
}

void PtraceDriver::OnCallEntry(Task& task, TraceeRegisters& registers) {
  if (leak_checks_.IsHelper(task.tid())) return leak_checks_.OnHelperCallEntry(task.tid(), registers);
  task.made_calls = true;
  task.repair.Remember(registers, NowNs());
  if (task.repair.active()) return task.repair.OnCallEntry(registers);
  if (task.is_sampled && task.timer.has_work()) {
    task.timer.OnCallEntry(task.tid(), registers, interval_ns_, stale_timers_[task.id.pid]);
    if (task.timer.is_in_call()) return;
  }
  // The poke crossed with this call, so put the call off until it has arrived. If it is still in flight the
  // second time, it is blocked and can interrupt nothing.
  if (!task.poke.in_flight || std::exchange(task.poke.held_call_back, true)) return;
  task.held_call = registers.call();
  task.repeats_call = true;
  registers.SetCall({SYS_getpid, {}});
  registers.Store();
}

void PtraceDriver::OnCallExit(Task& task, TraceeRegisters& registers) {
  if (task.timer.is_in_call()) {
    task.timer.OnCallExit(task.tid(), registers);
  } else if (std::exchange(task.repeats_call, false)) {
    registers.Reissue(task.held_call);
    registers.Store();
  } else {
    if (task.repair.active()) task.repair.OnCallExit(registers);
    if (task.repair.LooksInterrupted(registers) && ignored_.HasMet(task.id, task.ignored_before_call))
      ReportRepair(task.repair.Resume(registers, NowNs()), task.id, sink_);
  }
  if (!task.repair.active()) task.repair.Forget();
  task.awaits_exit = false;
  if (task.new_code != NewCode::kNone) sampler_.ForgetMappings(task.id.pid);
  // A file that the app deletes or closes right away can be had only now.
  if (task.new_code == NewCode::kFile && task.is_sampled)
    sink_.OnAllMappings(NowNs(), task.id, ReadExecutableMappings(task.tid()));
  task.new_code = NewCode::kNone;
  task.resume_pc = registers.pc();
}

void PtraceDriver::OnSignal(Task& task, int signal) {
  if (signal == SIGSTOP && std::exchange(task.awaits_first_stop, false)) return Resume(task);
  siginfo_t info{};
  if (Ptrace(PTRACE_GETSIGINFO, task.tid(), 0, reinterpret_cast<uint64_t>(&info)) != 0) {
    if (errno == EINVAL) OnGroupStop(task);
    return;
  }
  task.in_call = false;
  TraceeRegisters registers;
  if (!registers.Load(task.tid())) return Resume(task, signal);
  if (signal == kSampleSignal && IsFromOurTimer(info)) {
    // Pokes miss a thread that hurries from call to call, or that runs only while we do not.
    if (!is_fast_ || NowNs() - task.sampled_at_ns >= interval_ns_)
      OnTimer(task, registers, interval_ns_ * (1 + static_cast<uint64_t>(info.si_overrun)));
    task.was_stopped_by_signal = false;
    return Resume(task);
  }
  // A sender outside the thread's pid namespace shows as pid 0.
  if (signal == kSampleSignal && info.si_code == SI_TKILL && (info.si_pid == getpid() || info.si_pid == 0)) {
    OnPoke(task, registers);
    return Resume(task);
  }
  const bool is_unnoticed = IsUnnoticedSignal(task.id, signal);
  if (is_unnoticed) ignored_.OnTaken(task.id.pid);
  // A stop and continue interrupts calls without us too.
  if (!std::exchange(task.was_stopped_by_signal, false) && is_unnoticed) {
    ReportRepair(task.repair.Resume(registers, NowNs()), task.id, sink_);
  } else {
    task.repair.OnNoticedSignal(registers);
  }
  Resume(task, signal);
}

// The timer counts whole ticks, and these stops take their time out of the very next one. So no more is
// charged than the thread has really used.
void PtraceDriver::OnTimer(Task& task, const TraceeRegisters& registers, uint64_t ticked_ns) {
  constexpr uint64_t kIntervalsOfCredit = 8;
  const std::vector<std::string> stat = ReadStatFields(TaskPath(task.id, "stat"));
  const uint64_t nominal_ns = task.ledger.WeightOf(ticked_ns, interval_ns_, UserTimeNs(stat));
  const auto cpu_ns = static_cast<uint64_t>(ReadNumber(TaskPath(task.id, "schedstat"), 0));
  uint64_t weight_ns = nominal_ns;
  if (cpu_ns > task.sampled_cpu_ns) {
    const uint64_t credit_ns = std::min(cpu_ns - task.sampled_cpu_ns, kIntervalsOfCredit * nominal_ns);
    weight_ns = std::min(nominal_ns, credit_ns);
    task.sampled_cpu_ns = cpu_ns - (credit_ns - weight_ns);
  }
  sampler_.Take(task.id, stat, registers, weight_ns);
  task.ledger.OnSample(weight_ns, UserTimeNs(stat));
  task.sampled_at_ns = NowNs();
  ++sample_count_;
}

void PtraceDriver::OnPoke(Task& task, const TraceeRegisters& registers) {
  const Poke poke = std::exchange(task.poke, Poke());
  // It counts only if it found the thread in its own code, not on its way from or to a call.
  if (poke.held_call_back || (task.made_calls && registers.pc() == task.resume_pc)) return;
  const auto cpu_ns = static_cast<uint64_t>(ReadNumber(TaskPath(task.id, "schedstat"), 0));
  uint64_t weight_ns = poke.covers_ns;
  if (cpu_ns != 0) {
    const uint64_t used_ns = cpu_ns - std::exchange(task.sampled_cpu_ns, cpu_ns);
    weight_ns = task.made_calls ? std::min(weight_ns, used_ns) : used_ns;
  }
  const std::vector<std::string> stat = ReadStatFields(TaskPath(task.id, "stat"));
  if (weight_ns > 0) sampler_.Take(task.id, stat, registers, weight_ns);
  task.ledger.OnSample(weight_ns, UserTimeNs(stat));
  // Pokes miss part of a thread that makes calls. For a short helper that does not matter.
  if (task.timer.has_failed() && task.made_calls && cpu_ns >= kLeastGapCpuNs && !task.has_reported_gap) {
    sink_.OnGap({GapCause::kNoTimer, NameOf({task.id.pid, task.id.pid})});
    task.has_reported_gap = true;
  }
  task.made_calls = false;
  task.sampled_at_ns = NowNs();
  ++sample_count_;
  // On a slow machine the thread would otherwise never get to run.
  if (is_fast_) next_tick_ns_ = std::max(next_tick_ns_, task.sampled_at_ns + kFastIntervalNs);
}

void PtraceDriver::OnGroupStop(Task& task) {
  task.was_stopped_by_signal = true;
  task.is_stopped_by_signal = true;
  if (is_seized_) Ptrace(kPtraceListen, task.tid());
}

// Without PTRACE_LISTEN a stopped tracee does not hear SIGCONT, which stays pending where we can see it.
void PtraceDriver::ContinueSignalledTasks() {
  std::vector<Task*> continued;
  for (auto& entry : tasks_) {
    if (!entry.second.is_stopped_by_signal) continue;
    const uint64_t pending = SignalSetOf(ReadSmallFile(ProcPath(entry.first, "status")), "ShdPnd");
    if ((pending & SignalBit(SIGCONT)) != 0) continued.push_back(&entry.second);
  }
  for (Task* task : continued) Resume(*task);
}

// A call can be repaired at the signal's stop only if this thread takes the signal and the call's start is
// known.
bool PtraceDriver::NeedsExits(const Task& task) {
  const bool signal_stop_suffices = has_filter_ && kArgumentsSurvive && !ignored_.HasThreads(task.id.pid);
  return task.awaits_exit || (!signal_stop_suffices && ignored_.ExpectsOne(task.id.pid, NowNs()));
}

void PtraceDriver::Resume(Task& task, int signal) {
  task.is_stopped_by_signal = false;
  if (leak_checks_.Keeps(task.tid(), signal)) return;
  if (!task.in_call) task.ignored_before_call = ignored_.TakenCount(task.id.pid);
  task.calls_traced = IsWatched(task) || task.poke.in_flight || task.repair.active() ||
                      task.new_code != NewCode::kNone || leak_checks_.IsHelper(task.tid()) ||
                      NeedsExits(task);
  if (!task.calls_traced) task.in_call = false;
  Ptrace(task.calls_traced ? PTRACE_SYSCALL : PTRACE_CONT, task.tid(), 0, static_cast<uint64_t>(signal));
}

uint64_t PtraceDriver::FastPhaseNs(uint64_t now_ns) const {
  if (sample_count_ >= kFastSamplesWanted) return kFastPhaseNs;
  const bool is_busy = now_ns < last_call_ns_ + kLongFastPhaseNs;
  return sample_count_ < kFastSamplesNeeded && is_busy ? kLongestFastPhaseNs : kLongFastPhaseNs;
}

uint64_t PtraceDriver::OnTime(uint64_t now_ns) {
  if (first_exec_ns_ == 0) return Driver::OnTime(now_ns);
  if (now_ns < next_tick_ns_) return next_tick_ns_;
  is_fast_ = is_fast_ && now_ns - first_exec_ns_ < FastPhaseNs(now_ns);
  if (!is_seized_) ContinueSignalledTasks();
  leak_checks_.OnTime();
  for (auto& entry : tasks_) {
    Task& task = entry.second;
    const bool runs_own_code = task.calls_traced && !task.in_call && !task.is_stopped_by_signal;
    if (!IsWatched(task) || !runs_own_code || task.poke.in_flight || task.repair.active()) continue;
    task.poke = {true, false, now_ns - std::max(last_tick_ns_, task.sampled_at_ns)};
    syscall(SYS_tgkill, task.id.pid, task.id.tid, kSampleSignal);
  }
  last_tick_ns_ = now_ns;
  next_tick_ns_ = now_ns + (is_fast_ ? kFastIntervalNs : interval_ns_);
  return next_tick_ns_;
}

}  // namespace xprof
