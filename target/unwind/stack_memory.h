// The memory that the unwinder reads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "target/base/check.h"

namespace xprof {

// A window on a thread's memory, which keeps track of what was asked of it. A copy of the stack that was made
// at the sample has one fixed window. A subclass for a stopped thread can move the window. An object serves
// one stack, on one thread, and does not own the bytes.
class StackMemory {
 public:
  StackMemory() = default;
  StackMemory(uint64_t address, const char* bytes, size_t size) { SetWindow(address, bytes, size); }
  virtual ~StackMemory() = default;

  // Unwind() sets this from its target.
  void SetWordBytes(unsigned word_bytes) {
    word_bytes_ = word_bytes;
    SetWindow(address_, bytes_, size_);
  }

  // Reads a word that the stack depends on.
  XPROF_MUST_USE bool Read(uint64_t address, uint64_t& word) {
    lowest_asked_ = std::min(lowest_asked_, address);
    highest_asked_ = std::max(highest_asked_, address);
    if (!Reach(address)) {
      missed_ = true;
      return false;
    }
    last_read_ = address;
    word = WordAt(address);
    return true;
  }

  // Reads a word for a search, which may go too far. So it counts neither as a miss nor as depth.
  XPROF_MUST_USE bool Peek(uint64_t address, uint64_t& word) {
    if (!Reach(address)) return false;
    word = WordAt(address);
    return true;
  }

  bool empty() const { return word_starts_ == 0; }
  // Whether a Read has failed.
  bool missed() const { return missed_; }
  // The address of the latest Read that succeeded.
  uint64_t last_read() const { return last_read_; }

  // Whether any Read would have failed with a window on just that range.
  bool WasAskedOutside(uint64_t start, uint64_t size) const {
    const bool was_asked = lowest_asked_ <= highest_asked_;
    return was_asked && (lowest_asked_ < start || highest_asked_ + word_bytes_ > start + size);
  }

 protected:
  // Tries to set a window that holds the address.
  virtual bool MoveWindow(uint64_t /*address*/) { return false; }

  void SetWindow(uint64_t address, const char* bytes, size_t size) {
    address_ = address;
    bytes_ = bytes;
    size_ = size;
    word_starts_ = size < word_bytes_ ? 0 : size - word_bytes_ + 1;
  }

 private:
  bool InWindow(uint64_t address) const { return address - address_ < word_starts_; }

  bool Reach(uint64_t address) {
    if (InWindow(address)) return true;
    return MoveWindow(address) && InWindow(address);
  }

  // Each copy has a constant size, so it compiles to one load.
  uint64_t WordAt(uint64_t address) const {
    const char* bytes = bytes_ + (address - address_);
    if (word_bytes_ == sizeof(uint64_t)) return Load<uint64_t>(bytes);
    return Load<uint32_t>(bytes);
  }

  template <typename Word>
  static Word Load(const char* bytes) {
    Word word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }

  uint64_t address_ = 0;
  const char* bytes_ = nullptr;
  size_t size_ = 0;
  size_t word_starts_ = 0;  // At how many addresses of the window a whole word starts.
  unsigned word_bytes_ = sizeof(uint64_t);

  bool missed_ = false;
  uint64_t lowest_asked_ = UINT64_MAX;
  uint64_t highest_asked_ = 0;
  uint64_t last_read_ = 0;
};

}  // namespace xprof
