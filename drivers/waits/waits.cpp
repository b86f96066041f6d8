#include "drivers/waits/waits.h"

#include <algorithm>
#include <utility>

#include "target/arch/arch.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// The letter of proc(5), or an empty string if the thread is gone.
std::string SchedulerStateOf(TaskId task) {
  const std::vector<std::string> stat = ReadStatFields(TaskPath(task, "stat"));
  return stat.empty() ? "" : stat[kStatState];
}

// The last switches of a task come after it has given up its ids, and have -1 or 0 for them.
bool HasExited(TaskId task) {
  return static_cast<int32_t>(task.pid) <= 0 || static_cast<int32_t>(task.tid) <= 0;
}

}  // namespace

EventSpec Waits::StackEvent() {
  EventCode code;
  code.type = perf::kTypeSoftware;
  code.config = perf::kContextSwitches;

  EventSpec event;
  event.metric.period = 1;  // The metric is never declared, so it needs no id.
  event.codes = {code};
  return event;
}

Waits::Waits(const SampleParser& parser, SampleSink& sink)
    : parser_(parser),
      sink_(sink),
      wait_time_metric_(sink.NewMetricId()),
      wait_count_metric_(sink.NewMetricId()),
      preemption_time_metric_(sink.NewMetricId()) {}

std::vector<MetricRecord> Waits::Metrics() const {
  return {MakeMetric(MetricRole::kWaitTime, wait_time_metric_),
          MakeMetric(MetricRole::kWaitCount, wait_count_metric_),
          MakeMetric(MetricRole::kPreemptionTime, preemption_time_metric_)};
}

void Waits::PollStacks(pid_t pid) { polled_stacks_ = std::make_unique<BlockedStacks>(pid); }

void Waits::AddBlockedThreads(pid_t pid, uint64_t time_ns) {
  for (const pid_t tid : ListThreads(pid)) {
    const TaskId task{static_cast<uint32_t>(pid), static_cast<uint32_t>(tid)};
    const std::string state = SchedulerStateOf(task);
    const bool is_blocked = state == "S" || state == "D";
    if (!is_blocked) continue;

    Thread& thread = threads_[task.tid];
    thread.task = task;
    thread.state = Thread::State::kWaiting;
    thread.left_ns = time_ns;
  }
}

void Waits::OnStack(const perf::RecordHeader& header, ByteReader body, uint32_t tid) {
  Thread& thread = threads_[tid];
  thread.stack_header = header;
  thread.stack_sample.assign(body.position(), body.remaining());
}

void Waits::OnSwitch(const perf::RecordHeader& header, ByteReader body, uint64_t time_ns) {
  const auto record = body.Fixed<SampleId>();
  if (HasExited(record.task)) return;

  Thread& thread = threads_[record.task.tid];
  const bool is_new = thread.task.pid != record.task.pid;
  if (is_new && polled_stacks_) polled_stacks_->Watch(record.task.pid);
  thread.task = record.task;
  thread.cpu = record.cpu;

  if ((header.misc & perf::kMiscSwitchOut) != 0) {
    OnSwitchOut(thread, header, time_ns);
  } else {
    EndWait(thread, time_ns);
  }
}

void Waits::OnSwitchOut(Thread& thread, const perf::RecordHeader& header, uint64_t time_ns) {
  // During a loss, the thread may run again on another CPU without any record.
  thread.state = open_loss_count_ == 0 ? Thread::State::kWaiting : Thread::State::kNotWaiting;
  thread.left_ns = time_ns;
  thread.was_preempted = (header.misc & perf::kMiscPreempted) != 0;

  if (thread.was_preempted) has_seen_preemption_ = true;
  ++switch_count_;
}

void Waits::OnLossBegin(uint64_t time_ns) {
  ++open_loss_count_;
  for (auto& entry : threads_) EndWaitIfCertain(entry.second, time_ns);
}

void Waits::OnLossEnd(uint64_t time_ns) {
  --open_loss_count_;
  if (open_loss_count_ > 0) return;

  for (auto& entry : threads_) {
    Thread& thread = entry.second;
    thread.state = Thread::State::kUnknown;
    thread.left_ns = time_ns;
    thread.stack_sample.clear();
  }
}

void Waits::Finish(uint64_t time_ns) {
  for (auto& entry : threads_) {
    Thread& thread = entry.second;
    const std::string state = SchedulerStateOf(thread.task);
    if (state.empty()) continue;

    const bool is_runnable = state == "R";
    if (is_runnable) {
      EndWaitIfCertain(thread, time_ns);
    } else {
      EndWait(thread, time_ns);
    }
  }
  polled_stacks_.reset();
}

void Waits::EndWaitIfCertain(Thread& thread, uint64_t time_ns) {
  if (thread.state == Thread::State::kUnknown) thread.state = Thread::State::kNotWaiting;
  EndWait(thread, time_ns);
}

void Waits::EndWait(Thread& thread, uint64_t time_ns) {
  const bool has_waited = thread.state != Thread::State::kNotWaiting && thread.left_ns < time_ns;
  if (has_waited) {
    ReportWait(thread, time_ns);
  } else if (polled_stacks_) {
    polled_stacks_->copies().Forget(thread.task.tid, time_ns);
  }
  thread.state = Thread::State::kNotWaiting;
  thread.stack_sample.clear();
}

void Waits::ReportWait(const Thread& thread, uint64_t end_ns) {
  Wait wait;
  wait.start_ns = thread.left_ns;
  wait.end_ns = end_ns;
  wait.task = thread.task;
  wait.cpu = thread.cpu;
  wait.metric = thread.was_preempted ? preemption_time_metric_ : wait_time_metric_;

  // The copy is taken even if a sample makes it needless, so that it does not stay behind.
  StackCopy copy;
  const bool has_copy =
      polled_stacks_ && polled_stacks_->copies().Take(thread.task.tid, thread.left_ns, end_ns, copy);
  RingSample parsed;
  const bool has_sample = !thread.stack_sample.empty() &&
                          parser_.Parse(thread.stack_header, ByteReader(thread.stack_sample), parsed) &&
                          parsed.sample.stack.registers != nullptr;

  // The kernel's part of the stack is left out, since every wait ends in the scheduler.
  StackMemory copied_memory;
  const bool prefers_copy = has_copy && parsed.sample.stack.may_have_stale_sp;
  if (has_sample && !prefers_copy) {
    wait.stack.registers = &parsed.registers;
    wait.stack.memory = &parsed.memory;
    wait.stack.may_have_stale_sp = parsed.sample.stack.may_have_stale_sp;
  } else if (has_copy) {
    const uint64_t sp = copy.registers.values[NativeArch().roles.sp];
    copied_memory = StackMemory(sp, copy.bytes.data(), copy.bytes.size());
    wait.stack.registers = &copy.registers;
    wait.stack.memory = &copied_memory;
  } else {
    wait.stand_in = thread.was_preempted ? "[Preempted]" : kMissedWaitName;
  }
  sink_.OnWait(wait);
}

void Waits::CheckPreemption(const std::function<bool()>& kernel_marks_preemption) {
  if (switch_count_ == 0 || has_seen_preemption_ || kernel_marks_preemption()) return;

  const std::string columns =
      std::string(TitleOf(MetricRole::kWaitTime)) + " and " + TitleOf(MetricRole::kWaitCount);
  sink_.OnNote(Severity::kWarning,
               "This kernel cannot tell preemption from waiting, so " + columns +
                   " include the times that a thread was ready and had no CPU. Linux 4.17 and later can.");
}

void Waits::CheckCost(uint64_t cpu_ns, bool has_stack_event) {
  // What the kernel takes to record a switch on a current x86-64 machine. Most of it is the stack's copy.
  constexpr uint64_t kSwitchCostNs = kMicrosecond;
  constexpr uint64_t kSwitchCostWithStackNs = 10 * kMicrosecond;
  // The cost gets a note from a tenth of the CPU time, and a warning from a third, unless it is tiny.
  constexpr uint64_t kNotedParts = 10;
  constexpr uint64_t kWarnedParts = 3;
  constexpr uint64_t kLeastCostNs = 20 * kMillisecond;

  const uint64_t cost_ns = switch_count_ * (has_stack_event ? kSwitchCostWithStackNs : kSwitchCostNs);
  if (cpu_ns == 0 || cost_ns < kLeastCostNs || cost_ns * kNotedParts < cpu_ns) return;

  const uint64_t microseconds_between = std::max<uint64_t>(cpu_ns / switch_count_ / kMicrosecond, 1);
  std::string text = "Threads left the CPU " + std::to_string(switch_count_) + " times, once in " +
                     std::to_string(microseconds_between) +
                     " us of CPU time. Recording so many switches slows the app, which inflates its CPU time "
                     "and stretches its waits.";
  if (has_stack_event) text += " -knob enable-stack-collection=false costs far less.";
  sink_.OnNote(cost_ns * kWarnedParts >= cpu_ns ? Severity::kWarning : Severity::kNote, text);
}

}  // namespace xprof
