#include "target/record/address_space.h"

#include <algorithm>

namespace xprof {
namespace {

bool EndsAfter(uint64_t address, const CodeRegion& region) { return address < region.end; }

}  // namespace

void AddressSpace::Map(const CodeRegion& region) {
  if (region.end <= region.start) return;
  const auto first = std::upper_bound(regions_.begin(), regions_.end(), region.start, EndsAfter);
  auto last = first;
  while (last != regions_.end() && last->start < region.end) ++last;

  std::vector<CodeRegion> pieces;
  if (first != last && first->start < region.start) {
    pieces.push_back(*first);
    pieces.back().end = region.start;
  }
  pieces.push_back(region);
  if (first != last && (last - 1)->end > region.end) {
    CodeRegion tail = *(last - 1);
    tail.start_offset = tail.OffsetOf(region.end);
    tail.start = region.end;
    pieces.push_back(tail);
  }
  regions_.insert(regions_.erase(first, last), pieces.begin(), pieces.end());
}

const CodeRegion* AddressSpace::Find(uint64_t address) const {
  const auto found = std::upper_bound(regions_.begin(), regions_.end(), address, EndsAfter);
  return found != regions_.end() && found->Contains(address) ? &*found : nullptr;
}

}  // namespace xprof
