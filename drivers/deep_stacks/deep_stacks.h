// Completes the stacks that are deeper than the kernel copies, by reading them while the thread is stopped.
//
// A thread whose stack overflows a copy gets a DeepThread, which stops it now and then. From then on its deep
// stacks come from those stops, and its shallow ones from the rings. Both call a stack deep if unwinding it
// reads beyond the size of a copy, so no time is counted twice.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "drivers/deep_stacks/deep_thread.h"
#include "drivers/perf_event/event_set.h"
#include "target/record/sample_sink.h"

namespace xprof {

// The perf_event driver has one for a run, and passes every sample of the rings through it.
class DeepStacks {
 public:
  // See DeepStackContext for the arguments.
  DeepStacks(const EventSet& events, uint64_t copy_bytes, uint64_t limit_bytes, SampleSink& sink,
             std::function<void()> await_mappings);
  DeepStacks(std::vector<DeepEvent> events, uint64_t copy_bytes, uint64_t limit_bytes, SampleSink& sink,
             std::function<void()> await_mappings);

  // For the thread that delivers the rings' records. Gives the sample to the sink, unless a stop covers it.
  void Deliver(StackSample& sample);
  // Likewise. The app's thread has ended, or runs another program.
  void Forget(uint32_t tid);

  // For the main thread, each time that it wakes. Starts, replaces and clears away the tracer threads.
  void Tend();
  // For the main thread, which gets every status from waitpid.
  void OnChildStatus(pid_t tid, int status);
  // For the main thread. Ends all tracer threads.
  void Finish();

  // These two are for any thread.
  uint64_t held_ns() const { return context_.held_ns; }
  // The weight of the samples that were dropped for showing the kernel's work on our stops.
  uint64_t OwnWeight(uint32_t metric);

 private:
  // For how long a thread has been seen with a gap in its stack.
  struct GapTime {
    uint64_t last_sample_ns = 0;
    uint64_t total_ns = 0;
  };

  void DeliverKernelSample(const StackSample& sample);
  void DeliverUserSample(StackSample& sample);
  bool HasLastingGap(const StackSample& sample);
  bool HasLostAPeriod(const StackSample& sample);
  std::shared_ptr<DeepThread> Find(uint32_t tid);
  std::shared_ptr<DeepThread> Adopt(TaskId task);
  void Remove(uint32_t tid, DeepThread& thread);

  DeepStackContext context_;
  std::atomic<bool> needs_tending_{false};
  // These two are by thread, and only the delivering thread uses them.
  std::map<uint32_t, GapTime> gap_times_;
  std::map<uint32_t, uint64_t> cut_weights_;  // Of samples that weigh less than a period.

  std::mutex mutex_;  // For the rest. It is taken before a TracerThread's, never after.
  std::map<uint32_t, std::shared_ptr<DeepThread>> threads_;
  std::set<uint32_t> refused_tids_;
  std::map<uint32_t, uint64_t> own_weights_;  // By metric.
  bool is_finished_ = false;
};

}  // namespace xprof
