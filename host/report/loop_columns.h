// The columns that describe the loop of a row, under -group-by loop. None repeats a title of `shown`.
#pragma once

#include "host/report/grouping.h"

namespace xprof {

// The file and the line of the loop's statement, which stand before the metrics.
Grouping LoopPlace(const Grouping& shown);
// How it nests and what it does, which stand after them.
Grouping LoopDetails(const Grouping& shown);

}  // namespace xprof
