// Which instruction a sample waited for. An interrupt lets the oldest unfinished instruction finish, and so
// reports the one after it. docs/lines-and-loops.md gives the rule and its measurements.
#pragma once

#include <cstdint>

#include "host/code/analyzed_function.h"

namespace xprof {

// The address of the instruction to charge for a sample at this one. That is the same where nothing decides.
// It never lies in another part of the function.
uint64_t AddressThatHeldUp(const AnalyzedFunction& function, uint64_t sampled_address);

}  // namespace xprof
