// Gives names to samples in anonymous memory, from what JIT compilers said they put there, and when.
#pragma once

#include <vector>

#include "host/model/profile.h"

namespace xprof {

// Rewrites the stacks of the samples from `first_sample` on, which are one stream's, as the functions are.
void NameGeneratedCode(Profile& profile, size_t first_sample, std::vector<GeneratedFunctionRecord> functions);

}  // namespace xprof
