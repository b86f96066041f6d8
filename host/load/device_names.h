// The names that reports give to devices.
#pragma once

#include "host/model/profile.h"

namespace xprof {

// A device keeps the name that its runtime gives it, unless another has the same. Then each gets what tells
// it from the others, as in "Arc A770 (node2, 0000:3a:00.0)". The labels that name a device follow.
void NameDevices(Profile& profile);

}  // namespace xprof
