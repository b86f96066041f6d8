// The executable mappings of one process at one moment.
#pragma once

#include <vector>

#include "target/unwind/code_map.h"

namespace xprof {

class AddressSpace {
 public:
  // Replaces whatever it overlaps, as mmap does.
  void Map(const CodeRegion& region);
  // Code that a runtime has described. It shows through anonymous mappings, which change their rights often.
  void MapGenerated(const CodeRegion& region);
  void ForgetMappings() { regions_.clear(); }
  bool Find(uint64_t address, CodeRegion& region) const;
  // The whole mapping, whatever a runtime has said of it.
  bool FindMapping(uint64_t address, CodeRegion& region) const;
  const std::vector<CodeRegion>& mappings() const { return regions_; }

 private:
  // Both sorted and disjoint.
  std::vector<CodeRegion> regions_;
  std::vector<CodeRegion> generated_;
};

}  // namespace xprof
