#include "drivers/waits/waits.h"

#include <algorithm>

#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

enum WaitMetric : uint32_t { kWaitTime = 230, kWaitCount, kPreemptionTime };

}  // namespace

std::vector<MetricRecord> Waits::Metrics() {
  return {{kWaitTime, kWaitTimeName},
          {kWaitCount, kWaitCountName, Unit::kEvents},
          {kPreemptionTime, kPreemptionTimeName}};
}

EventSpec Waits::StackEvent() {
  return {{kWaitTime, kWaitTimeName, Unit::kEvents, 1}, {{perf::kTypeSoftware, perf::kContextSwitches}}};
}

void Waits::AddBlockedThreads(pid_t pid, uint64_t time_ns) {
  for (const pid_t tid : ListThreads(pid)) {
    const TaskId task{static_cast<uint32_t>(pid), static_cast<uint32_t>(tid)};
    const std::vector<std::string> stat = ReadStatFields(TaskPath(task, "stat"));
    if (!stat.empty() && (stat[kStatState] == "S" || stat[kStatState] == "D"))
      threads_[task.tid] = {task, 0, time_ns};
  }
}

void Waits::OnStack(const perf::RecordHeader& header, ByteReader body, uint32_t tid) {
  Thread& thread = threads_[tid];
  thread.header = header;
  thread.sample.assign(body.position(), body.remaining());
}

void Waits::OnSwitch(const perf::RecordHeader& header, ByteReader body, uint64_t time_ns) {
  const auto task = body.Fixed<TaskId>();
  body.Skip(16);  // The time and the event.
  if (static_cast<int32_t>(task.pid) <= 0 || static_cast<int32_t>(task.tid) <= 0) return;  // It has exited.
  Thread& thread = threads_[task.tid];
  if (thread.task.pid != task.pid && polled_) polled_->Watch(task.pid);
  thread.task = task;
  thread.cpu = body.Fixed<uint32_t>();
  if ((header.misc & perf::kMiscSwitchOut) == 0) return EndWait(thread, time_ns);
  thread.left_ns = open_losses_ == 0 ? time_ns : 0;
  thread.is_after_loss = false;
  thread.was_preempted = (header.misc & perf::kMiscPreempted) != 0;
  if (thread.was_preempted) has_seen_preemption_ = true;
  ++switch_count_;
}

void Waits::OnLossBegin(uint64_t time_ns) {
  ++open_losses_;
  for (auto& entry : threads_) EndWaitUnheard(entry.second, time_ns);
}

void Waits::OnLossEnd(uint64_t time_ns) {
  if (--open_losses_ > 0) return;
  for (auto& entry : threads_) {
    Thread& thread = entry.second;
    thread.left_ns = time_ns;
    thread.is_after_loss = true;
    thread.sample.clear();
  }
}

// Nothing proves that a thread has been waiting since a loss, until it switches in.
void Waits::EndWaitUnheard(Thread& thread, uint64_t time_ns) {
  if (thread.is_after_loss) thread.left_ns = 0;
  EndWait(thread, time_ns);
}

void Waits::CheckPreemption(const std::function<bool()>& kernel_marks_preemption) {
  if (switch_count_ == 0 || has_seen_preemption_ || kernel_marks_preemption()) return;
  sink_.OnNote(
      Severity::kWarning,
      "This kernel cannot tell preemption from waiting, so Wait Time and Wait Count include the times "
      "that a thread was ready and had no CPU. Linux 4.17 and later can.");
}

void Waits::CheckCost(uint64_t cpu_ns, bool has_stack_event) {
  // What the kernel takes to record a switch on a current x86-64 machine. Most of it is the stack's copy.
  const uint64_t switch_cost_ns = has_stack_event ? 10 * kMicrosecond : kMicrosecond;
  constexpr uint64_t kLeastCostNs = 20 * kMillisecond;
  constexpr uint64_t kNotedParts = 10;
  constexpr uint64_t kWarnedParts = 3;
  const uint64_t cost_ns = switch_count_ * switch_cost_ns;
  if (cost_ns < kLeastCostNs || cost_ns * kNotedParts < cpu_ns || cpu_ns == 0) return;
  const uint64_t run_microseconds = std::max<uint64_t>(cpu_ns / switch_count_ / kMicrosecond, 1);
  std::string text = "Threads left the CPU " + std::to_string(switch_count_) + " times, once in " +
                     std::to_string(run_microseconds) +
                     " us of CPU time. Recording so many switches slows the app, which inflates its CPU time "
                     "and stretches its waits.";
  if (has_stack_event) text += " -knob enable-stack-collection=false costs far less.";
  sink_.OnNote(cost_ns * kWarnedParts >= cpu_ns ? Severity::kWarning : Severity::kNote, text);
}

void Waits::Finish(uint64_t time_ns) {
  for (auto& entry : threads_) {
    const std::vector<std::string> stat = ReadStatFields(TaskPath(entry.second.task, "stat"));
    if (stat.empty()) continue;
    if (stat[kStatState] == "R") {
      EndWaitUnheard(entry.second, time_ns);
    } else {
      EndWait(entry.second, time_ns);
    }
  }
  polled_.reset();
}

void Waits::EndWait(Thread& thread, uint64_t time_ns) {
  const uint64_t left_ns = std::exchange(thread.left_ns, 0);
  thread.is_after_loss = false;
  ParsedSample parsed;
  RawSample& raw = parsed.raw;
  BlockedStacks::Copy copy;
  const bool is_copied = polled_ && polled_->Take(thread.task.tid, left_ns, time_ns, copy);
  if (thread.sample.empty() || !parser_.Parse(thread.header, ByteReader(thread.sample), parsed) ||
      raw.registers == nullptr) {
    parsed.memory = StackMemory(copy.registers.values[RolesOf(kNativeArchitecture).sp], copy.bytes.data(),
                                copy.bytes.size());
    raw.registers = &copy.registers;
    raw.memory = &parsed.memory;
    if (!is_copied) raw.stand_in = thread.was_preempted ? "[Preempted]" : kMissedWaitName;
  }
  raw.kernel_chain.clear();  // Every wait ends in the scheduler.
  raw.time_ns = time_ns;
  raw.task = thread.task;
  raw.cpu = thread.cpu;
  raw.metric = thread.was_preempted ? kPreemptionTime : kWaitTime;
  raw.count_metric = thread.was_preempted ? 0 : uint32_t{kWaitCount};
  raw.weight = time_ns - left_ns;
  raw.is_wait = true;
  if (left_ns != 0 && left_ns < time_ns) sink_.OnSample(raw);
  thread.sample.clear();
}

}  // namespace xprof
