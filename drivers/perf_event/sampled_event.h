// The events of a run, and how to find the one that a sample came from.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "drivers/perf_event/turns.h"
#include "target/link/messages.h"

namespace xprof {

struct SampledEvent {
  // When its samples count. The period of an inherited event cannot be changed, so the fast phase at the
  // start of a run has a clock event of its own.
  enum class Phase : uint8_t {
    kAlways,
    kFast,        // The clock, during the fast phase.
    kAfterFast,   // The clock, after that.
    kWaitStacks,  // Never: each sample only brings the stack of the wait that it begins.
    kStandIn,     // Never: a clock that only keeps time and owns the ring, where the task event is closed.
  };

  EventSpec spec;
  Phase phase = Phase::kAlways;
  bool leads_group = true;  // Else it joins the group of the event before it.
  size_t turn = kEveryTurn;

  bool IsCpuTime() const { return spec.metric.role == MetricRole::kCpuTime; }
  // Whether this is the event that declares its metric, and whose count is the metric's total.
  bool OwnsMetric() const { return phase == Phase::kAlways || phase == Phase::kAfterFast; }
};

// An event is opened once for each CPU and thread, and the kernel gives each of those an id, which is in its
// samples and in those of the tasks that inherit it. Any thread may use this.
class EventIds {
 public:
  struct Entry {
    const SampledEvent* event = nullptr;  // Null for an id that is not ours.
    size_t origin = 0;                    // Counts the threads that events were opened on, from zero.
  };

  void Add(uint64_t kernel_id, Entry entry) {
    const std::lock_guard<std::mutex> lock(mutex_);
    entries_[kernel_id] = entry;
    if (entry.origin != 0) has_several_origins_ = true;
  }

  // For an event that has been closed. Its last samples may still be on their way, so only the oldest ids go.
  void Retire(uint64_t kernel_id) {
    constexpr size_t kMostRetiredIds = 100000;
    const std::lock_guard<std::mutex> lock(mutex_);
    retired_.push_back(kernel_id);
    if (retired_.size() <= kMostRetiredIds) return;
    entries_.erase(retired_.front());
    retired_.pop_front();
  }

  Entry Find(uint64_t kernel_id) const {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto found = entries_.find(kernel_id);
    return found != entries_.end() ? found->second : Entry();
  }

  bool has_several_origins() const { return has_several_origins_; }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<uint64_t, Entry> entries_;
  std::deque<uint64_t> retired_;
  std::atomic<bool> has_several_origins_{false};
};

}  // namespace xprof
