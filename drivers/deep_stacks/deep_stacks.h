// Completes the stacks that are deeper than the kernel copies, by reading them while the thread is stopped.
//
// A thread whose stack overflows a copy gets a DeepThread, which stops it now and then. From then on its deep
// stacks come from those stops and its shallow ones from the rings. Both sources call a stack deep if
// unwinding it reads beyond the size of a copy, so no time is counted twice.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "drivers/deep_stacks/deep_thread.h"
#include "drivers/perf_event/event_set.h"

namespace xprof {

class DeepStacks {
 public:
  // `await_mappings` returns once the sink has heard of all the code that is mapped.
  DeepStacks(const EventSet& events, uint64_t copy_bytes, uint64_t limit_bytes, SampleSink& sink,
             std::function<void()> await_mappings);

  // For the thread that delivers the rings' records.
  void Deliver(RawSample& sample);
  // The thread has ended, or runs another program.
  void Forget(uint32_t tid);

  // For the main thread.
  void Tend();
  void OnChildStatus(pid_t tid, int status);
  void Finish();

  uint64_t held_ns() const { return context_.held_ns; }
  // Of the samples that were dropped for showing the kernel's work on our stops.
  uint64_t OwnWeight(uint32_t metric);

 private:
  std::shared_ptr<DeepThread> Find(uint32_t tid);
  std::shared_ptr<DeepThread> Adopt(TaskId task);
  bool HasLastingGap(const RawSample& sample);

  DeepStackContext context_;
  std::atomic<bool> needs_tending_{false};
  std::map<uint32_t, uint64_t> first_gaps_ns_;  // By thread; only for the thread that delivers.

  std::mutex mutex_;
  std::map<uint32_t, std::shared_ptr<DeepThread>> threads_;
  std::set<uint32_t> refused_tids_;
  std::map<uint32_t, uint64_t> own_weights_;  // By metric.
  bool is_finished_ = false;
};

}  // namespace xprof
