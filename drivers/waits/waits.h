// Turns the kernel's switch records into waits. Their lengths are exact; a stack is given only when it is
// proved to be that wait's own.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "drivers/perf_format/perf_records.h"
#include "drivers/waits/blocked_stacks.h"
#include "target/link/messages.h"

namespace xprof {

class Waits {
 public:
  static std::vector<MetricRecord> Metrics();
  // Samples each thread as it leaves a CPU. That is in the kernel, so it takes permission.
  static EventSpec StackEvent();

  Waits(const SampleParser& parser, SampleSink& sink) : parser_(parser), sink_(sink) {}

  void PollStacks(pid_t pid) { polled_ = std::make_unique<BlockedStacks>(pid); }
  void AddBlockedThreads(pid_t pid, uint64_t time_ns);
  void OnStack(const perf::RecordHeader& header, ByteReader body, uint32_t tid);
  void OnSwitch(const perf::RecordHeader& header, ByteReader body, uint64_t time_ns);
  void OnExit(uint32_t tid) { threads_.erase(tid); }
  // In between, switch records may be missing. What threads did meanwhile is not counted.
  void OnLossBegin(uint64_t time_ns);
  void OnLossEnd(uint64_t time_ns);
  // Ends the waits that are still going on.
  void Finish(uint64_t time_ns);

  // These two tell the sink if the waits are to be doubted.
  void CheckPreemption(const std::function<bool()>& kernel_marks_preemption);
  void CheckCost(uint64_t cpu_ns, bool has_stack_event);

 private:
  struct Thread {
    TaskId task;
    uint32_t cpu = 0;
    uint64_t left_ns = 0;  // Zero while it runs.
    bool was_preempted = false;
    bool is_after_loss =
        false;  // `left_ns` is the loss's end, and holds only if the thread next switches in.
    perf::RecordHeader header{};
    std::string sample;  // From the moment that it left, if there is one.
  };

  void EndWait(Thread& thread, uint64_t time_ns);
  void EndWaitUnheard(Thread& thread, uint64_t time_ns);

  const SampleParser& parser_;
  SampleSink& sink_;
  std::unique_ptr<BlockedStacks> polled_;
  std::unordered_map<uint32_t, Thread> threads_;
  int open_losses_ = 0;
  uint64_t switch_count_ = 0;
  bool has_seen_preemption_ = false;
};

}  // namespace xprof
