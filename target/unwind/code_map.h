// How the unwinder sees an address space.
#pragma once

#include <cstdint>

namespace xprof {

class UnwindModule;

// Image id 0 stands for every address outside the known mappings.
constexpr uint32_t kUnmappedImage = 0;

struct CodeRegion {
  uint64_t start = 0;  // Run-time addresses.
  uint64_t end = 0;
  uint64_t start_offset = 0;  // What frames record for `start`.
  uint32_t image = kUnmappedImage;
  UnwindModule* module = nullptr;  // Null when the code cannot be read.
  bool is_anonymous = false;

  bool Contains(uint64_t address) const { return address - start < end - start; }
  uint64_t OffsetOf(uint64_t address) const { return address - start + start_offset; }
};

class CodeMap {
 public:
  virtual ~CodeMap() = default;
  // False when no code is mapped there.
  virtual bool Find(uint64_t address, CodeRegion& region) = 0;
};

// Where a thread stands in a binary, by link-time address.
struct CodePlace {
  uint64_t address;
  bool is_return;  // It is waiting in the call that ends there, which may be the last of its function.

  uint64_t inside() const { return is_return ? address - 1 : address; }
};

struct Frame {
  uint64_t offset;
  uint32_t image;
  bool is_return;

  bool operator==(const Frame& other) const {
    return offset == other.offset && image == other.image && is_return == other.is_return;
  }
};

}  // namespace xprof
