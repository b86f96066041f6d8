// A cache of what the unwinder has worked out about addresses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "target/base/flat_map.h"

namespace xprof {

// It forgets everything when it is full, which costs nothing on a hit. It belongs to one thread.
template <typename Value>
class BoundedCache {
 public:
  explicit BoundedCache(size_t most_values) : most_values_(most_values) {}

  const Value* Find(uint64_t key) const { return values_.Find(key); }

  // `compute` may use the cache too.
  template <typename Compute>
  Value FindOrCompute(uint64_t key, const Compute& compute) {
    if (const Value* cached = values_.Find(key)) return *cached;

    const Value value = compute();
    if (values_.size() >= most_values_) values_.Clear();
    if (key != FlatMap<Value>::kEmpty) values_.Insert(key).first = value;
    return value;
  }

  size_t MemoryBytes() const {
    constexpr size_t kMostSlotsPerValue = 3;
    return kMostSlotsPerValue * values_.size() * sizeof(std::pair<uint64_t, Value>);
  }

 private:
  FlatMap<Value> values_;
  size_t most_values_;
};

}  // namespace xprof
