// Makes one result of streams that were each loaded on their own.
#pragma once

#include "host/model/profile.h"

namespace xprof {

// Once all streams are in the profile: puts them on one clock, names the sides and devices, and binds the
// formulas.
void JoinStreams(Profile& profile);

}  // namespace xprof
