// Reduces the readings of a counter to one value for each track.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "host/model/profile.h"

namespace xprof {

// A reading, and the time in which it holds on the result's clock.
struct HeldValue {
  uint64_t from_ns = 0;
  uint64_t until_ns = 0;
  double value = 0;
};

// The values of one counter, for many questions about them.
class CounterHistory {
 public:
  CounterHistory(const Profile& profile, MetricIndex metric);

  // Weighted by how long each value held in the ranges. Nothing if none held in them.
  std::optional<double> MeanOver(uint32_t track, const std::vector<TimeRange>& ranges) const;

 private:
  std::map<uint32_t, std::vector<HeldValue>> by_track_;
};

// By track, over Profile::time_range, in the way that the metric's aggregation says. A sum is of the readings
// taken in that time. The others are of the values that held in it, which includes the last reading before
// it. A track with no such reading is left out.
std::map<uint32_t, double> AggregateCounter(const Profile& profile, MetricIndex metric);

}  // namespace xprof
