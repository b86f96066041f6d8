// The executable mappings of one process at one moment.
#pragma once

#include <cstdint>
#include <vector>

#include "target/unwind/code_map.h"

namespace xprof {

// All addresses are run-time addresses.
class AddressSpace {
 public:
  // Replaces whatever it overlaps, as mmap does.
  void Map(const CodeRegion& region);
  // For code that a runtime has described. It shows through anonymous mappings, even later ones, since a JIT
  // compiler often changes their rights and each change is reported as a new mapping.
  void MapGenerated(const CodeRegion& region);
  // Keeps the generated code.
  void ForgetMappings() { mappings_.clear(); }

  // Gives a region around the address, all of which is the same code. False if nothing is mapped there.
  bool Find(uint64_t address, CodeRegion& region) const;
  // Gives the whole mapping, whatever a runtime has said of it.
  bool FindMapping(uint64_t address, CodeRegion& region) const;
  const std::vector<CodeRegion>& mappings() const { return mappings_; }

 private:
  // Both are sorted and disjoint.
  std::vector<CodeRegion> mappings_;
  std::vector<CodeRegion> generated_;
};

// Callers reuse a region for all addresses in it. Where that would be wrong, they get one byte of it.
CodeRegion OneByteOf(const CodeRegion& region, uint64_t address);

}  // namespace xprof
