// Samples one thread by an event that needs no counter, such as the clock or page faults.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "drivers/perf_event/perf_ring.h"
#include "drivers/thread_events/overflow_event.h"

namespace xprof {

// It keeps no descriptor: the mapping of its ring keeps the event alive. The total comes from FamilyTotals.
class SoftwareSampler {
 public:
  // `event` must outlive this, and have its true period.
  SoftwareSampler(const EventSpec& event, uint64_t timer_resolution_ns)
      : event_(event), timer_resolution_ns_(timer_resolution_ns) {}

  // Replaces what was open before. False, with errno set, if the kernel refuses.
  bool Open(const Arming& arming);
  bool HasOverflowed() const { return ring_ && !ring_->IsEmpty(); }
  // At a stop of the thread.
  void TakeWeight(std::vector<MetricWeight>& weights);

 private:
  bool OpenWithPeriod(uint64_t period);

  const EventSpec& event_;
  const uint64_t timer_resolution_ns_;
  Arming arming_;
  uint64_t open_period_ = 0;
  std::unique_ptr<PerfRing> ring_;
};

}  // namespace xprof
