#include "drivers/perf_event/waits.h"

#include "drivers/proc_files.h"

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
  thread.left_ns = time_ns;
  thread.was_preempted = (header.misc & perf::kMiscPreempted) != 0;
}

void Waits::Finish(uint64_t time_ns) {
  for (auto& entry : threads_) {
    if (!ReadStatFields(TaskPath(entry.second.task, "stat")).empty()) EndWait(entry.second, time_ns);
  }
  polled_.reset();
}

void Waits::EndWait(Thread& thread, uint64_t time_ns) {
  const uint64_t left_ns = std::exchange(thread.left_ns, 0);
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
