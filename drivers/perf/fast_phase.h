// The start of a run, in which the clock is sampled at a higher rate.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "drivers/perf_event/sampled_event.h"
#include "drivers/source/driver.h"

namespace xprof {

// Both clock events run from the start, and this decides which one's samples count. So the slow one takes
// over at a random point of its period, and no time is counted twice or left out.
//
// The thread that delivers the records changes it. The main thread reads its end, to turn the fast event off.
class FastPhase {
 public:
  // The phase begins with the first record of the run.
  void OnRecord(uint64_t time_ns) {
    if (!HasBegun()) end_ns_ = time_ns + kFastPhaseNs;
  }

  void EndNoLaterThan(uint64_t time_ns) { end_ns_ = std::min<uint64_t>(end_ns_, time_ns); }

  bool HasBegun() const { return end_ns_ != 0; }
  uint64_t end_ns() const { return end_ns_; }

  bool SampleCounts(const SampledEvent& event, uint64_t time_ns) const {
    if (event.phase == SampledEvent::Phase::kFast) return time_ns < end_ns_;
    if (event.phase == SampledEvent::Phase::kAfterFast) return time_ns >= end_ns_;
    return true;
  }

 private:
  std::atomic<uint64_t> end_ns_{0};
};

}  // namespace xprof
