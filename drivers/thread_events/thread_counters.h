// The groups of hardware events that are open on one thread.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <vector>

#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_event/perf_ring.h"
#include "drivers/thread_events/overflow_event.h"

namespace xprof {

using CountsByMetric = std::map<uint32_t, EventCounts>;

// They follow the thread to any CPU. Its list of events holds no others, so every kernel gives them fair
// turns.
class ThreadCounters {
 public:
  // They are disabled. Null, with errno set, if the kernel refuses.
  static std::unique_ptr<ThreadCounters> Open(const std::vector<EventGroup>& groups, const Arming& arming);

  ThreadCounters() = default;
  ThreadCounters(const ThreadCounters&) = delete;
  ThreadCounters& operator=(const ThreadCounters&) = delete;
  ~ThreadCounters();

  void Enable() const;
  void Disable() const;

  bool HasOverflowed() const { return ring_ && !ring_->IsEmpty(); }
  // At a stop of the thread. An event that has overflowed weighs all that it has counted since it last did.
  // Its next period has a random length.
  void TakeWeights(std::minstd_rand& random, std::vector<MetricWeight>& weights);
  void AddCountsTo(CountsByMetric& counts) const;

 private:
  struct Counter {
    UniqueFd fd;
    uint64_t id = 0;
    uint32_t metric = 0;
    bool is_leader = false;
    uint64_t period = 0;
    uint64_t head_start = 0;  // By how much the first period is shorter. Zero after the first overflow.
    uint64_t weighed_count = 0;
  };

  bool Add(const EventSpec& event, int leader, const Arming& arming);

  std::vector<Counter> counters_;
  int ring_event_ = -1;
  std::unique_ptr<PerfRing> ring_;  // Null if no event is sampled.
};

}  // namespace xprof
