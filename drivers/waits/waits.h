// Turns the kernel's records of context switches into waits.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "drivers/perf_format/sample_parser.h"
#include "drivers/waits/blocked_stacks.h"
#include "target/link/messages.h"
#include "target/record/sample_sink.h"

namespace xprof {

// A wait lasts from the switch that takes a thread off a CPU to the one that puts it on any CPU again, so its
// length is exact. It is given a stack only if that is proved to be its own: a sample from the moment that
// the thread left, or a copy that was made through /proc wholly within the wait.
//
// The records must come in time order. One thread at a time uses this: during the run, the one that delivers
// the records, and before and after that, the main thread.
class Waits {
 public:
  // Samples each thread as it leaves a CPU. That happens in the kernel, so it takes the right to sample
  // there.
  static EventSpec StackEvent();

  Waits(const SampleParser& parser, SampleSink& sink);

  std::vector<MetricRecord> Metrics() const;

  // For the waits that StackEvent() does not see, or sees with a stale stack pointer.
  void PollStacks(pid_t pid);
  // For a process that is attached to: its blocked threads begin a wait now.
  void AddBlockedThreads(pid_t pid, uint64_t time_ns);

  // A trimmed sample of StackEvent(), which comes just before the thread's switch.
  void OnStack(const perf::RecordHeader& header, ByteReader body, uint32_t tid);
  void OnSwitch(const perf::RecordHeader& header, ByteReader body, uint64_t time_ns);
  void OnExit(uint32_t tid) { threads_.erase(tid); }
  // Between these two, switch records may be missing. What threads did meanwhile is not counted.
  void OnLossBegin(uint64_t time_ns);
  void OnLossEnd(uint64_t time_ns);
  // Ends the waits that are still going on.
  void Finish(uint64_t time_ns);

  // After the run, these two tell the user if the waits are to be doubted.
  void CheckPreemption(const std::function<bool()>& kernel_marks_preemption);
  void CheckCost(uint64_t cpu_ns, bool has_stack_event);

 private:
  struct Thread {
    enum class State : uint8_t {
      kNotWaiting,  // It runs, or it left its CPU during a loss of records.
      kWaiting,     // Since `left_ns`.
      // A loss ended at `left_ns`, and nothing has been heard of the thread since. If its next record is a
      // switch in, it has been waiting since then.
      kUnknown,
    };

    TaskId task;
    uint32_t cpu = 0;
    State state = State::kNotWaiting;
    uint64_t left_ns = 0;
    bool was_preempted = false;  // The last time that it left a CPU.
    perf::RecordHeader stack_header{};
    std::string stack_sample;  // From the moment that it left. Empty if there is none.
  };

  void OnSwitchOut(Thread& thread, const perf::RecordHeader& header, uint64_t time_ns);
  // The thread has been off its CPU until now, unless it is known to have run.
  void EndWait(Thread& thread, uint64_t time_ns);
  // The same, but nothing says that it has been.
  void EndWaitIfCertain(Thread& thread, uint64_t time_ns);
  void ReportWait(const Thread& thread, uint64_t end_ns);

  const SampleParser& parser_;
  SampleSink& sink_;
  const uint32_t wait_time_metric_;
  const uint32_t wait_count_metric_;  // It is only declared: a reader counts the waits itself.
  const uint32_t preemption_time_metric_;

  std::unique_ptr<BlockedStacks> polled_stacks_;  // Null unless stacks are polled.
  std::unordered_map<uint32_t, Thread> threads_;  // By tid.
  int open_loss_count_ = 0;
  uint64_t switch_count_ = 0;  // Of switches off a CPU.
  bool has_seen_preemption_ = false;
};

}  // namespace xprof
