// Reduces the readings of a counter to one value for each track.
#pragma once

#include <cstdint>
#include <map>

#include "host/model/profile.h"

namespace xprof {

// By track, over Profile::time_range, in the way that the metric's aggregation says. A sum is of the readings
// taken in that time. The others are of the values that held in it, which includes the last reading before
// it. A track with no such reading is left out.
std::map<uint32_t, double> AggregateCounter(const Profile& profile, MetricIndex metric);

}  // namespace xprof
