// An open-addressed map from 64-bit keys, for the per-frame lookups where std::unordered_map's pointer
// chasing would be most of the cost.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace xprof {

// One key made of two numbers.
inline uint64_t PairKey(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

// Uses linear probing in a table whose size is a power of two. Entries cannot be removed one by one. It is
// not thread-safe.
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
    const bool is_two_thirds_full = size_ * 3 >= slots_.size() * 2;
    if (is_two_thirds_full) Grow();

    Slot& slot = slots_[IndexOf(key)];
    const bool is_new = slot.key == kEmpty;
    slot.key = key;
    if (is_new) ++size_;
    return {slot.value, is_new};
  }

 private:
  struct Slot {
    uint64_t key = kEmpty;
    Value value{};
  };

  // Fibonacci hashing. Keys are often addresses or pairs, so the upper half is mixed into the lower first.
  static size_t Hash(uint64_t key) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const uint64_t mixed = key ^ (key >> 29);
    return (mixed * kGoldenRatio) >> 32;
  }

  // The slot that holds the key, or else the empty one where it belongs.
  size_t IndexOf(uint64_t key) const {
    const size_t mask = slots_.size() - 1;
    size_t index = Hash(key) & mask;
    while (slots_[index].key != key && slots_[index].key != kEmpty) {
      index = (index + 1) & mask;
    }
    return index;
  }

  void Grow() {
    constexpr size_t kFirstSlotCount = 64;
    std::vector<Slot> old = std::move(slots_);
    slots_ = std::vector<Slot>(old.empty() ? kFirstSlotCount : old.size() * 2);
    for (Slot& slot : old) {
      if (slot.key != kEmpty) slots_[IndexOf(slot.key)] = std::move(slot);
    }
  }

  std::vector<Slot> slots_;
  size_t size_ = 0;
};

}  // namespace xprof
