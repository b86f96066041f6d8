#include "drivers/deep_stacks/deep_thread.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>

#include "drivers/deep_stacks/stay_on_cpu.h"
#include "drivers/deep_stacks/stop_plan.h"
#include "drivers/deep_stacks/stop_trigger.h"
#include "drivers/perf_event/perf_event.h"
#include "drivers/tracee/stopped_stack.h"
#include "target/arch/arch.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// A thread that sets off no alarm for this long gives its tracer back.
constexpr uint64_t kLongestSilenceNs = 5 * kSecond;
// The kernel begins a stop no longer than this before the tracer hears of it, unless the agent is starved.
constexpr uint64_t kLongestStopNoticeNs = 20 * kMillisecond;

constexpr const char* kPtraceForbidden = "it cannot be traced: it or the system forbids ptrace";

std::string EventRefused(const std::string& reason) {
  return "the kernel refuses it another event (" + reason + ")";
}

}  // namespace

DeepThread::DeepThread(TaskId task, DeepStackContext& context)
    : task_(task),
      context_(context),
      access_(KernelTraceeAccess()),
      random_(task.tid),
      tracer_([this] { Serve(); }, context.wake_main) {}

StopCover DeepThread::TakeUserSample(const StackSample& sample) {
  cpu_ = sample.cpu;
  const std::lock_guard<std::mutex> lock(mutex_);
  return ledger_.TakeUserSample(sample.time_ns, sample.metric, sample.weight);
}

bool DeepThread::IsOwnKernelWork(const StackSample& sample) {
  // The sample may show the start of a stop that the tracer has not entered in the ledger yet.
  std::unique_lock<std::mutex> lock(mutex_);
  const uint64_t known_by_ns = sample.time_ns + kLongestStopNoticeNs;
  const uint64_t patience_ns = known_by_ns - std::min(known_by_ns, NowNs());
  const auto no_earlier_attempt_is_open = [&] { return attempt_ns_ > sample.time_ns; };
  attempt_ended_.wait_for(lock, std::chrono::nanoseconds(patience_ns), no_earlier_attempt_is_open);

  const Registers& registers = *sample.stack.registers;
  const StopPlace place{registers.pc, registers.values[NativeArch().roles.sp]};
  return ledger_.IsOwnKernelWork(sample.time_ns, place);
}

void DeepThread::Serve() {
  if (alarms_.empty() && CreateAlarms() == Next::kReturn) return;
  // The tracer may be a new thread, which the alarms do not know yet.
  for (const Alarm& alarm : alarms_) {
    if (AimAtTracer(alarm) == Next::kReturn) return;
  }

  while (pacer_.manner() != StopManner::kRetired) {
    if (AwaitAlarms() == Next::kReturn) break;
    for (Alarm& alarm : alarms_) {
      if (alarm.due_count == 0) continue;
      if (Answer(alarm) == Next::kReturn) return;
    }
  }
  alarms_.clear();
}

DeepThread::Next DeepThread::CreateAlarms() {
  const TracingHazard hazard = context_.hazards.Of(task_);
  if (hazard != TracingHazard::kNone) return Refuse(Describe(hazard));

  for (const DeepEvent& event : context_.events) {
    alarms_.push_back({&event});
    if (FollowPacer(alarms_.back()) == Next::kReturn) return Next::kReturn;
  }
  // The thread was deep a moment ago, so the first stop of a sole event does not wait for an alarm.
  if (alarms_.size() == 1) alarms_[0].due_count = 1;
  return Next::kGoOn;
}

// Gives the alarm the period that the pacer wants. Kernels differ in when a changed period takes effect, so
// the alarm is made anew instead.
DeepThread::Next DeepThread::FollowPacer(Alarm& alarm) {
  perf::Attr attr = alarm.event->attr;
  attr.period = pacer_.PeriodFor(attr.period);
  if (attr.period == alarm.period) return Next::kGoOn;

  alarm.period = attr.period;
  alarm.fd = OpenPerfEvent(attr, static_cast<pid_t>(task_.tid), kAnyCpu);
  if (AimAtTracer(alarm) == Next::kReturn) return Next::kReturn;
  ioctl(alarm.fd.get(), perf::kIocEnable, /*flags=*/0);
  return Next::kGoOn;
}

DeepThread::Next DeepThread::AimAtTracer(const Alarm& alarm) {
  const auto tracer_tid = static_cast<pid_t>(syscall(SYS_gettid));
  if (alarm.fd && SignalOnOverflow(alarm.fd, tracer_tid, TracerThread::WakeSignal())) return Next::kGoOn;
  return Refuse(EventRefused(ErrnoText(errno)));
}

// Sleeps unless an alarm is due already, and then counts all that have gone off.
DeepThread::Next DeepThread::AwaitAlarms() {
  if (tracer_.is_closed()) return Next::kReturn;
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, TracerThread::WakeSignal());

  bool has_heard = alarms_[0].due_count != 0;
  for (;;) {
    const timespec timeout = ToTimespec(has_heard ? 0 : kLongestSilenceNs);
    siginfo_t info{};
    if (sigtimedwait(&awaited, &info, &timeout) <= 0) break;
    has_heard = true;

    const bool is_from_kernel = info.si_code > 0;  // TracerThread::Close() sends the same signal.
    for (Alarm& alarm : alarms_) {
      if (is_from_kernel && info.si_fd == alarm.fd.get()) ++alarm.due_count;
    }
  }
  return has_heard && !tracer_.is_closed() ? Next::kGoOn : Next::kReturn;
}

DeepThread::Next DeepThread::Answer(Alarm& alarm) {
  StopLedger::Overdue overdue;
  overdue.since_ns = alarm.answered_ns;
  overdue.weight = (alarm.due_count - 1) * alarm.period;
  alarm.due_count = 0;
  alarm.answered_ns = NowNs();

  // A stop stands for the events until the next one, so a new period begins with a stop of that weight.
  if (FollowPacer(alarm) == Next::kReturn) return Next::kReturn;
  return Attempt(alarm, overdue);
}

DeepThread::Next DeepThread::Attempt(const Alarm& alarm, StopLedger::Overdue overdue) {
  if (pacer_.manner() == StopManner::kResting) {
    ExplainCut("it keeps entering calls that a stop would disturb");
    pacer_.OnMiss();
    return Next::kGoOn;
  }

  const uint64_t before_look_ns = NowNs(CLOCK_THREAD_CPUTIME_ID);
  const StopObstacle obstacle = FindStopObstacle(access_, task_);
  if (obstacle != StopObstacle::kNone) return OnObstacle(obstacle);
  const uint64_t look_ns = NowNs(CLOCK_THREAD_CPUTIME_ID) - before_look_ns;
  const StopPlan plan = PlanStop(alarm.event->attr, pacer_.manner(), look_ns, random_());

  // This look comes last, so that the thread has the least time to block before it is seized.
  if (!CanStayTraced(task_, access_.ReadBlockedSystemCall(task_), plan.manner)) {
    pacer_.OnMiss();
    return Next::kGoOn;
  }
  return Stop(alarm, plan, overdue);
}

DeepThread::Next DeepThread::OnObstacle(StopObstacle obstacle) {
  if (obstacle == StopObstacle::kForbidden) return Refuse(kPtraceForbidden);
  if (obstacle == StopObstacle::kDebugged) ExplainCut("it is being debugged");
  if (obstacle == StopObstacle::kChildSignal) {
    ExplainCut("the end of a child process during a stop could interrupt another thread's call");
  }
  return was_refused_ ? Next::kReturn : Next::kGoOn;
}

DeepThread::Next DeepThread::Stop(const Alarm& alarm, const StopPlan& plan, StopLedger::Overdue overdue) {
  perf::Attr trigger_attr = alarm.event->attr;
  trigger_attr.period = plan.lead;

  const StayOnCpu stay(RunnableThreadCount());
  SetAttemptStart(NowNs());
  PerfStopTrigger trigger(trigger_attr);
  BriefStop stop(access_, task_, tracer_, trigger, history_, context_.sink);
  const BriefStop::Result result =
      stop.Run(plan, [&](const TraceeRegisters& registers) { TakeSample(registers, alarm, overdue); });
  SetAttemptStart(kNoAttempt);

  if (history_.has_interrupted_system_call) return Refuse("a stop has interrupted one of its calls");
  if (result == BriefStop::Result::kNoTrigger) return Refuse(EventRefused(stop.refusal()));
  if (result == BriefStop::Result::kNotSeized)
    return Refuse(kPtraceForbidden + (" (" + stop.refusal() + ")"));
  if (result != BriefStop::Result::kSampled) pacer_.OnMiss();
  return result == BriefStop::Result::kAbandoned || was_refused_ ? Next::kReturn : Next::kGoOn;
}

// The app's thread is held for as long as this takes.
void DeepThread::TakeSample(const TraceeRegisters& registers, const Alarm& alarm,
                            StopLedger::Overdue overdue) {
  StackSample sample;
  sample.time_ns = NowNs();
  sample.task = task_;
  sample.cpu = cpu_;
  sample.metric = alarm.event->metric;

  StopLedger::Stop stop;
  stop.time_ns = sample.time_ns;
  stop.place = {registers.pc(), registers.sp()};
  stop.metric = sample.metric;
  stop.weight = alarm.period;
  stop.cover = cover_;
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    stop.attempt_ns = attempt_ns_;
    sample.weight = ledger_.AddStop(stop, overdue);
  }
  SetAttemptStart(kNoAttempt);

  // This sample runs ahead of the rings, which may still hold the mappings of its code.
  context_.await_mappings();
  const bool covers_all_stacks = stop.cover == StopCover::kAllStacks;
  const Registers state = registers.ForUnwinding();
  StoppedStack memory(access_, static_cast<pid_t>(task_.tid), stack_buffer_, context_.limit_bytes);
  sample.stack.registers = &state;
  sample.stack.memory = &memory;
  if (context_.limit_bytes != 0) sample.stack.end_beyond_memory = StackEnd::kCapped;
  sample.depth_filter = covers_all_stacks ? DepthFilter::kAny : DepthFilter::kOnlyDeep;
  sample.shallow_bytes = context_.copy_bytes;
  context_.sink.OnStackSample(sample);

  const uint64_t end_ns = NowNs();
  const uint64_t held_ns = end_ns - sample.time_ns;
  context_.held_ns += held_ns;
  pacer_.OnStop(held_ns, sample.time_ns - last_stop_ns_, /*was_of_use=*/covers_all_stacks || sample.IsDeep());
  last_stop_ns_ = end_ns;
}

void DeepThread::SetAttemptStart(uint64_t time_ns) {
  const std::lock_guard<std::mutex> lock(mutex_);
  attempt_ns_ = time_ns;
  attempt_ended_.notify_all();
}

void DeepThread::ExplainCut(const std::string& why) {
  // The name is read first, so that it is known to be good if the thread has not ended.
  const std::string name = NameOf(LeaderOf(task_));
  if (access_.HasEnded(task_)) return;  // Then that is the real reason, and no stack is missing.
  const std::string text = "Deep stacks of " + name + " are cut, because " + why + ".";
  context_.sink.OnTopicalNote({Severity::kNote, text, NoteTopic::kCallers});
}

// Gives up on this thread for good.
DeepThread::Next DeepThread::Refuse(const std::string& why) {
  was_refused_ = true;
  ExplainCut(why);
  return Next::kReturn;
}

}  // namespace xprof
