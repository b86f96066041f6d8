// How the unwinder sees an address space, and the frames that it gives back.
#pragma once

#include <cstdint>

namespace xprof {

class UnwindModule;

// Image id 0 stands for every address outside the known mappings.
constexpr uint32_t kUnmappedImage = 0;

// A run of executable memory that belongs to one image.
struct CodeRegion {
  uint64_t start = 0;  // Run-time addresses.
  uint64_t end = 0;
  uint64_t start_offset = 0;  // What frames record for `start`. For a binary it is the file offset.
  uint32_t image = kUnmappedImage;
  UnwindModule* module = nullptr;  // Null when the code cannot be read.
  bool is_anonymous = false;

  bool Contains(uint64_t address) const { return address - start < end - start; }
  uint64_t OffsetOf(uint64_t address) const { return address - start + start_offset; }
};

class CodeMap {
 public:
  virtual ~CodeMap() = default;
  // Takes a run-time address. False when no code is mapped there.
  virtual bool Find(uint64_t address, CodeRegion& region) = 0;
};

// Where a thread stands in a binary.
struct CodePlace {
  // The thread is about to run the instruction there.
  static CodePlace Exact(uint64_t link_address) { return {link_address, /*is_return=*/false}; }

  uint64_t link_address;
  bool is_return;  // The thread is waiting in the call that ends there.

  // An address that belongs to the function even if that call is its last instruction.
  uint64_t inside() const { return is_return ? link_address - 1 : link_address; }
};

struct Frame {
  uint64_t offset;  // See CodeRegion::start_offset. In kUnmappedImage it is the run-time address.
  uint32_t image;
  bool is_return;  // The frame's line is that of the call before the offset.

  bool operator==(const Frame& other) const {
    return offset == other.offset && image == other.image && is_return == other.is_return;
  }
};

}  // namespace xprof
