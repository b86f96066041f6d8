// An open-addressed map from 64-bit keys, for the per-frame lookups where std::unordered_map's pointer
// chasing would be most of the cost.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace xprof {

inline uint64_t PairKey(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

template <typename Value>
class FlatMap {
 public:
  // The one key that cannot be stored.
  static constexpr uint64_t kEmpty = ~uint64_t{0};

  size_t size() const { return size_; }

  void Clear() {
    for (Slot& slot : slots_) slot = Slot();
    size_ = 0;
  }

  const Value* Find(uint64_t key) const {
    if (slots_.empty() || key == kEmpty) return nullptr;
    const Slot& slot = slots_[IndexOf(key)];
    return slot.key == key ? &slot.value : nullptr;
  }

  // The key's value, and whether it was just made. The reference lasts until the next insertion.
  std::pair<Value&, bool> Insert(uint64_t key) {
    if (size_ * 3 >= slots_.size() * 2) Grow();
    Slot& slot = slots_[IndexOf(key)];
    const bool is_new = slot.key == kEmpty;
    slot.key = key;
    size_ += is_new ? 1 : 0;
    return {slot.value, is_new};
  }

 private:
  struct Slot {
    uint64_t key = kEmpty;
    Value value{};
  };

  size_t IndexOf(uint64_t key) const {
    const size_t mask = slots_.size() - 1;
    size_t index = ((key ^ (key >> 29)) * 0x9e3779b97f4a7c15) >> 32 & mask;
    while (slots_[index].key != key && slots_[index].key != kEmpty) index = (index + 1) & mask;
    return index;
  }

  void Grow() {
    std::vector<Slot> old(slots_.empty() ? 64 : slots_.size() * 2);
    old.swap(slots_);
    for (Slot& slot : old) {
      if (slot.key != kEmpty) slots_[IndexOf(slot.key)] = std::move(slot);
    }
  }

  std::vector<Slot> slots_;
  size_t size_ = 0;
};

}  // namespace xprof
