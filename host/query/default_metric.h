// Chooses the metric that reports sort by and draw when the user names none.
#pragma once

#include <cstddef>

#include "host/model/profile.h"

namespace xprof {

// The first metric that has a column, unless that one took no sample and another event did.
size_t DefaultMetric(const Profile& profile);

}  // namespace xprof
