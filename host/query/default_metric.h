#pragma once

#include <cstddef>

#include "host/model/profile.h"

namespace xprof {

// The metric that reports sort by and draw when the user names none: the first that has a column, unless
// that event took no sample and another did.
size_t DefaultMetric(const Profile& profile);

}  // namespace xprof
