// Arithmetic that does not wrap round. Times and totals come from untrusted streams, and may be anything.
#pragma once

#include <algorithm>
#include <cstdint>

namespace xprof {

inline uint64_t SaturatingAdd(uint64_t first, uint64_t second) {
  return first + std::min(second, UINT64_MAX - first);
}

inline uint64_t SaturatingSubtract(uint64_t from, uint64_t amount) { return from - std::min(from, amount); }

// The index that the next item of a list will have. The model keeps its indexes in 32 bits.
template <typename List>
uint32_t NextIndex(const List& list) {
  return static_cast<uint32_t>(list.size());
}

}  // namespace xprof
