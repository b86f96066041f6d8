// Takes the frames of the kernel and the system's libraries out of stacks.
#pragma once

#include "host/model/profile.h"
#include "host/query/selection.h"

namespace xprof {

// Adds the shortened stacks to the profile, and moves the samples to them. A stack that has only system code
// stays whole, since there is no caller to charge.
void HideSystemFrames(Profile& profile, StackMode mode);

}  // namespace xprof
