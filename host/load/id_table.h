// What the ids of one epoch stand for in the profile.
#pragma once

#include <cstdint>
#include <vector>

namespace xprof {

// Writers number their frames, stacks and label sets without gaps, so an array serves.
class IdTable {
 public:
  uint32_t Get(uint32_t id, uint32_t fallback) const {
    const bool is_defined = id < indexes_.size() && indexes_[id] != kUndefined;
    return is_defined ? indexes_[id] : fallback;
  }

  void Set(uint64_t id, uint32_t index) {
    if (id >= kMaxIdsPerEpoch) return;
    if (id >= indexes_.size()) indexes_.resize(id + 1, kUndefined);
    indexes_[id] = index;
  }

  void Clear() { indexes_.clear(); }

 private:
  static constexpr uint32_t kUndefined = UINT32_MAX;
  // Far above what a writer puts into an epoch. It keeps one forged id from costing more than 32 MiB.
  static constexpr uint64_t kMaxIdsPerEpoch = uint64_t{1} << 23;

  std::vector<uint32_t> indexes_;
};

}  // namespace xprof
