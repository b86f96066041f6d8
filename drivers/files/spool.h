// Room in memory for copies of binaries.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "target/base/byte_source.h"

namespace xprof {

// All copies are in one file without a name, which takes one descriptor, and no space on any disk that the
// app may need. Any thread may use it. The lock guards only the bookkeeping, and not the copying.
class Spool {
 public:
  explicit Spool(uint64_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  uint64_t capacity_bytes() const { return capacity_bytes_; }
  bool HasRoomFor(uint64_t bytes) const;
  // Null when there is no room, or the source cannot be read. The copy frees its room when it is destroyed,
  // which must be before the spool is.
  std::shared_ptr<const ByteSource> Copy(const ByteSource& source);

 private:
  class Extent;

  // The caller holds the lock.
  bool Fits(uint64_t bytes) const;
  // Null when there is no room, or no descriptor for the file.
  std::shared_ptr<Extent> Reserve(uint64_t bytes);
  void Free(uint64_t offset, uint64_t bytes);

  const uint64_t capacity_bytes_;
  mutable std::mutex mutex_;
  std::unique_ptr<FileSource> file_;       // It is made for the first extent, and never changes afterwards.
  std::map<uint64_t, uint64_t> reserved_;  // Lengths by offset, both of whole pages.
  uint64_t reserved_bytes_ = 0;
};

}  // namespace xprof
