// Room in memory for copies of binaries: one file without a name, so that it takes one descriptor, and no
// space on any disk that the app may need. Usable from several threads.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "target/base/byte_source.h"

namespace xprof {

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

  bool Reserve(uint64_t bytes, uint64_t& offset);
  void Free(uint64_t offset);

  const uint64_t capacity_bytes_;
  mutable std::mutex mutex_;
  std::unique_ptr<FileSource> file_;
  std::map<uint64_t, uint64_t> reserved_;  // Lengths by offset, both in whole pages.
  uint64_t reserved_bytes_ = 0;
};

}  // namespace xprof
