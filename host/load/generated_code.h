// Names the frames in anonymous memory, from what JIT compilers said they put there, and when.
#pragma once

#include <cstddef>
#include <vector>

#include "host/model/profile.h"

namespace xprof {

// Each function that has a frame becomes an image, and the samples from `first_sample` on get stacks with
// frames in those. The samples and the functions must be of one stream.
void NameGeneratedCode(Profile& profile, size_t first_sample, std::vector<GeneratedFunctionRecord> functions);

}  // namespace xprof
