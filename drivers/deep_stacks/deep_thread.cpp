#include "drivers/deep_stacks/deep_thread.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <chrono>

#include "drivers/deep_stacks/stay_on_cpu.h"
#include "drivers/tracee/blocked_syscall.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// A thread that sets off no alarm for this long gives its tracer back.
constexpr uint64_t kLongestSilenceNs = 5 * kSecond;
// The kernel begins a stop no longer than this before the tracer hears of it, unless the agent is starved.
constexpr uint64_t kLongestStopNoticeNs = 20 * kMillisecond;

constexpr uint64_t kShortestLeadNs = 20 * kMicrosecond;
constexpr uint64_t kShortestPollNs = 400 * kMicrosecond;
constexpr uint64_t kShortestRunLimitNs = 4 * kMillisecond;

bool IsClock(const perf::Attr& attr) {
  return attr.type == perf::kTypeSoftware &&
         (attr.config == perf::kCpuClock || attr.config == perf::kTaskClock);
}

// An ignored signal is queued if the thread that it is meant for is traced. While that thread is stopped the
// kernel wakes another for it, whose call we could not mend. SIGCHLD is the one that can be seen coming.
bool MayDivertChildSignal(TaskId task, const std::string& status) {
  if (FieldOf(status, "Threads") == "1" || (SignalSetOf(status, "SigCgt") & SignalBit(SIGCHLD)) != 0)
    return false;
  if (!HasChildren(task)) return false;
  const std::vector<pid_t> tids = ListThreads(static_cast<pid_t>(task.pid));
  return std::any_of(tids.begin(), tids.end(), [&](pid_t tid) {
    const TaskId other{task.pid, static_cast<uint32_t>(tid)};
    const BlockedCall call = ReadBlockedCall(other);
    return other.tid != task.tid && call.state == BlockedCall::State::kInCall &&
           !IsResumedExactly(other, call);
  });
}

}  // namespace

DeepThread::DeepThread(TaskId task, DeepStackContext& context)
    : task_(task), context_(context), random_(task.tid), tracer_([this] { Serve(); }, context.wake_main) {}

StopCover DeepThread::TakeUserSample(const RawSample& sample) {
  cpu_ = sample.cpu;
  const std::lock_guard<std::mutex> lock(mutex_);
  return ledger_.TakeUserSample(sample.time_ns, sample.metric, sample.weight);
}

bool DeepThread::IsOwnKernelWork(const RawSample& sample) {
  std::unique_lock<std::mutex> lock(mutex_);
  const uint64_t known_ns = sample.time_ns + kLongestStopNoticeNs;
  const uint64_t patience_ns = known_ns - std::min(known_ns, NowNs());
  attempt_ended_.wait_for(lock, std::chrono::nanoseconds(patience_ns),
                          [&] { return attempt_ns_ > sample.time_ns; });
  const Registers& registers = *sample.registers;
  const StopPlace place{registers.pc, registers.values[RolesOf(kNativeArchitecture).sp]};
  return ledger_.IsOwnKernelWork(sample.time_ns, place);
}

void DeepThread::Serve() {
  if (alarms_.empty() && !CreateAlarms()) return;
  // The tracer may be a new thread, which the alarms do not know yet.
  for (Alarm& alarm : alarms_) {
    if (!AimAtTracer(alarm)) return;
  }
  while (pacer_.manner() != StopManner::kRetired && AwaitAlarms()) {
    for (Alarm& alarm : alarms_) {
      if (alarm.due_count != 0 && !Answer(alarm)) return;
    }
  }
  alarms_.clear();
}

bool DeepThread::CreateAlarms() {
  const TracingHazard hazard = context_.hazards.Of(task_);
  if (hazard != TracingHazard::kNone) {
    Refuse(Describe(hazard));
    return false;
  }
  for (const DeepStackContext::Event& event : context_.events) {
    alarms_.push_back({&event});
    if (!FollowPacer(alarms_.back())) return false;
  }
  // The thread was deep a moment ago, so the first stop of a sole event does not wait for an alarm.
  if (alarms_.size() == 1) alarms_[0].due_count = 1;
  return true;
}

// Kernels differ in when a changed period takes effect, so an alarm is made anew instead.
bool DeepThread::FollowPacer(Alarm& alarm) {
  perf::Attr attr = alarm.event->attr;
  attr.period = pacer_.PeriodFor(attr.period);
  if (attr.period == alarm.period) return true;
  alarm.period = attr.period;
  alarm.fd = OpenPerfEvent(attr, static_cast<pid_t>(task_.tid), -1);
  if (!AimAtTracer(alarm)) return false;
  ioctl(alarm.fd.get(), perf::kIocEnable, 0);
  return true;
}

bool DeepThread::AimAtTracer(const Alarm& alarm) {
  const auto own_tid = static_cast<pid_t>(syscall(SYS_gettid));
  if (alarm.fd && SignalOnOverflow(alarm.fd, own_tid, TracerThread::WakeSignal())) return true;
  Refuse("the kernel refuses it another event (" + ErrnoText(errno) + ")");
  return false;
}

// A stop stands for the events until the next one, so a new period begins with a stop of that weight.
// False when the tracer's body must return.
bool DeepThread::Answer(Alarm& alarm) {
  const StopLedger::Overdue overdue{alarm.answered_ns, (alarm.due_count - 1) * alarm.period};
  alarm.due_count = 0;
  alarm.answered_ns = NowNs();
  return FollowPacer(alarm) && Attempt(alarm, overdue);
}

// False when the tracer's work is over.
bool DeepThread::AwaitAlarms() {
  if (tracer_.is_closed()) return false;
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, TracerThread::WakeSignal());
  timespec timeout = ToTimespec(kLongestSilenceNs);
  bool has_heard = alarms_[0].due_count != 0;
  if (has_heard) timeout = {};
  for (siginfo_t info{}; sigtimedwait(&awaited, &info, &timeout) > 0; timeout = {}) {
    has_heard = true;
    for (Alarm& alarm : alarms_) {
      if (info.si_code > 0 && info.si_fd == alarm.fd.get()) ++alarm.due_count;
    }
  }
  return has_heard && !tracer_.is_closed();
}

// False when the tracer's body must return.
bool DeepThread::Attempt(const Alarm& alarm, StopLedger::Overdue overdue) {
  if (pacer_.manner() == StopManner::kResting) {
    ExplainCut("it keeps entering calls that a stop would disturb");
    pacer_.OnMiss();
    return true;
  }
  const uint64_t before_ns = NowNs(CLOCK_THREAD_CPUTIME_ID);
  const bool sits_out_waits = pacer_.manner() == StopManner::kPatient;
  if (!IsSafeToStop()) return !was_refused_;
  const BriefStop::Plan plan = PlanStop(*alarm.event, NowNs(CLOCK_THREAD_CPUTIME_ID) - before_ns);
  if (!CanStayTraced(task_, ReadBlockedCall(task_), sits_out_waits)) {
    pacer_.OnMiss();
    return true;
  }
  const StayOnCpu stay(RunnableThreadCount());
  SetAttemptStart(NowNs());
  BriefStop stop(task_, tracer_, context_.sink);
  const BriefStop::Result result =
      stop.Run(plan, [&](const TraceeRegisters& registers) { TakeSample(registers, alarm, overdue); });
  const int error = errno;
  has_met_ignored_signal_ = has_met_ignored_signal_ || stop.has_met_ignored_signal();
  SetAttemptStart(kNoTime);
  if (stop.has_interrupted_call()) {
    Refuse("a stop has interrupted one of its calls");
  } else if (result == BriefStop::Result::kNoEvent) {
    Refuse("the kernel refuses it another event (" + ErrnoText(error) + ")");
  } else if (result == BriefStop::Result::kNotSeized) {
    Refuse("it cannot be traced: it or the system forbids ptrace (" + ErrnoText(error) + ")");
  } else if (result != BriefStop::Result::kStopped) {
    pacer_.OnMiss();
  }
  return result != BriefStop::Result::kAbandoned && !was_refused_;
}

bool DeepThread::IsSafeToStop() {
  const std::string status = ReadSmallFile(TaskPath(task_, "status"));
  if (status.empty()) return false;
  if (FieldOf(status, "TracerPid") != "0") {
    ExplainCut("it is being debugged");
    return false;
  }
  if (ReadBlockedCall(task_).state == BlockedCall::State::kUnknown) {
    Refuse("it cannot be traced: it or the system forbids ptrace");
    return false;
  }
  if (MayDivertChildSignal(task_, status)) {
    ExplainCut("the end of a child process during a stop could interrupt another thread's call");
    return false;
  }
  // Sending SIGSTOP would discard it.
  const uint64_t pending = SignalSetOf(status, "SigPnd") | SignalSetOf(status, "ShdPnd");
  return (pending & SignalBit(SIGCONT)) == 0;
}

// `look_ns`, the cost of a look at /proc, tells how slow the machine is. A timer that is much faster than
// that would leave a thread in the kernel no time to get out.
BriefStop::Plan DeepThread::PlanStop(const DeepStackContext::Event& event, uint64_t look_ns) {
  constexpr uint64_t kLooksPerPoll = 4;
  constexpr uint64_t kLeadsPerRunLimit = 4;
  // The lead is drawn between one and two such parts of the rings' period.
  constexpr uint64_t kPatientParts = 4;
  constexpr uint64_t kPromptParts = 16;
  BriefStop::Plan plan;
  plan.sits_out_waits = pacer_.manner() == StopManner::kPatient;
  plan.has_met_ignored_signal = has_met_ignored_signal_;
  plan.poll_ns = std::max(kShortestPollNs, kLooksPerPoll * look_ns);
  plan.longest_run_ns = kShortestRunLimitNs;
  // After a random number of events, the stop is where events are frequent and not where they begin.
  const uint64_t part = event.attr.period / (plan.sits_out_waits ? kPatientParts : kPromptParts) + 1;
  uint64_t lead = part + random_() % part;
  if (IsClock(event.attr)) {
    lead = std::max({plan.sits_out_waits ? lead : 0, kShortestLeadNs, look_ns / 2});
    plan.longest_run_ns = std::max(kShortestRunLimitNs, kLeadsPerRunLimit * lead);
  }
  plan.trigger = event.attr;
  plan.trigger.period = lead;
  return plan;
}

void DeepThread::TakeSample(const TraceeRegisters& registers, const Alarm& alarm,
                            StopLedger::Overdue overdue) {
  RawSample sample{NowNs(), task_, cpu_, alarm.event->metric};
  const StopCover cover = cover_;
  const StopPlace place{registers.pc(), registers.sp()};
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    const StopLedger::Stop stop{attempt_ns_, sample.time_ns, place, sample.metric, alarm.period, cover};
    sample.weight = ledger_.AddStop(stop, overdue);
  }
  SetAttemptStart(kNoTime);
  context_.await_mappings();
  const Registers state = registers.ForUnwinding();
  StoppedStack stack(static_cast<pid_t>(task_.tid), stack_buffer_, context_.limit_bytes);
  sample.registers = &state;
  sample.memory = &stack;
  sample.keep = cover == StopCover::kAllStacks ? RawSample::Keep::kAlways : RawSample::Keep::kIfDeep;
  sample.shallow_bytes = context_.copy_bytes;
  sample.is_capped = context_.limit_bytes != 0;
  context_.sink.OnSample(sample);

  const uint64_t end_ns = NowNs();
  const uint64_t held_ns = end_ns - sample.time_ns;
  context_.held_ns += held_ns;
  pacer_.OnStop(held_ns, sample.time_ns - last_stop_ns_, cover == StopCover::kAllStacks || sample.IsDeep());
  last_stop_ns_ = end_ns;
}

void DeepThread::SetAttemptStart(uint64_t time_ns) {
  const std::lock_guard<std::mutex> lock(mutex_);
  attempt_ns_ = time_ns;
  attempt_ended_.notify_all();
}

void DeepThread::ExplainCut(const std::string& why) {
  const std::string name = NameOf({task_.pid, task_.pid});
  if (HasEnded(task_)) return;  // Then that is the reason.
  const std::string text = "Deep stacks of " + name + " are cut, because " + why + ".";
  context_.sink.OnTopicalNote({Severity::kNote, text, NoteTopic::kCallers});
}

void DeepThread::Refuse(const std::string& why) {
  was_refused_ = true;
  ExplainCut(why);
}

}  // namespace xprof
