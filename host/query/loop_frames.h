// Puts loops into a profile: as a grouping, and as frames of its stacks.
#pragma once

#include <cstdint>

#include "host/query/query.h"

namespace xprof {

enum class LoopMode : uint8_t {
  kFunctionOnly,
  kLoopAndFunction,  // Each loop is a frame below its function, like an inlined function.
  kLoopOnly,         // Loops are the only frames.
};

// Fills Profile::loops and Profile::loop_of_stack, and gives the samples new stacks as the mode says.
void AddLoops(Profile& profile, LoopMode mode, const Query& query);

}  // namespace xprof
