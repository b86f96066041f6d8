// Cuts slices at the edges of a time filter.
#pragma once

#include "host/model/profile.h"

namespace xprof {

// Shortens each slice that crosses an edge of Profile::time_range to the part inside, and lowers the metrics'
// sums to match. Its bytes shrink in proportion, and it still counts as one. Afterwards each slice is wholly
// inside or wholly outside, so the time of its samples tells which.
void CutSlicesToTimeRange(Profile& profile);

}  // namespace xprof
