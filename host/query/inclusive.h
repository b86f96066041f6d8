// Inclusive weights: what was spent in a piece of code together with all that it calls.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "host/query/query.h"

namespace xprof {

// Appends the keys that a frame stands for. They are small numbers, such as the rows of a table.
using KeysOfFrame = std::function<void(uint32_t frame, std::vector<uint32_t>& keys)>;

// By key: the query's metric over the samples that have the key anywhere in their stack. A sample counts once
// for a key, however deep the recursion. Each frame in such a stack is asked about once, and the result ends
// with the highest key.
std::vector<uint64_t> InclusiveWeights(const Profile& profile, const Query& query,
                                       const KeysOfFrame& keys_of);

// Whether the query's metric has callers to add up for.
bool HasInclusiveWeights(const Profile& profile, const Query& query);

}  // namespace xprof
