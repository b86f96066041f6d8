// The stretches of time that an app names as tasks.
#pragma once

#include "host/model/profile.h"

namespace xprof {

// Gives each sample from `first_sample` on that has no labels those of the innermost span of its thread.
void LabelSamplesInSpans(Profile& profile, size_t first_sample);

}  // namespace xprof
