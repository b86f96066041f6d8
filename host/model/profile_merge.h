// Joins profiles that were loaded side by side.
#pragma once

#include "host/model/profile_builder.h"

namespace xprof {

// The outcome is the same as if the builder had loaded the part's streams next. Neither profile may have its
// symbols bound yet.
void MergeProfile(Profile part, ProfileBuilder& builder);

}  // namespace xprof
