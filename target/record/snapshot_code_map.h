// Shows a snapshot of a process to the unwinder.
#pragma once

#include <cstdint>

#include "target/base/check.h"
#include "target/record/process_snapshot.h"
#include "target/unwind/code_map.h"

namespace xprof {

// Behind mappings that name no readable ELF file, it gives whatever can be recognized there. Use it without
// the recorder's lock.
class SnapshotCodeMap final : public CodeMap {
 public:
  explicit SnapshotCodeMap(ProcessSnapshot& process) : process_(process) {}

  bool Find(uint64_t address, CodeRegion& region) override;
  // Like Find, but it reads no unwind data and leaves the region without a module.
  XPROF_MUST_USE bool Locate(uint64_t address, CodeRegion& region) {
    return ImageAt(address, region) != nullptr;
  }

 private:
  KnownImage* ImageAt(uint64_t address, CodeRegion& region);
  KnownImage* ImageBehindUnknownCode(uint64_t address, CodeRegion& region);

  ProcessSnapshot& process_;
};

}  // namespace xprof
