// The executable mappings of one process at one moment.
#pragma once

#include <vector>

#include "target/unwind/code_map.h"

namespace xprof {

class AddressSpace {
 public:
  // Replaces whatever it overlaps, as mmap does.
  void Map(const CodeRegion& region);
  const CodeRegion* Find(uint64_t address) const;

 private:
  std::vector<CodeRegion> regions_;  // Sorted and disjoint.
};

}  // namespace xprof
