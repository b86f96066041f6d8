#include "target/record/address_space.h"

#include <algorithm>

namespace xprof {
namespace {

bool EndsAfter(uint64_t address, const CodeRegion& region) { return address < region.end; }

CodeRegion PartOf(const CodeRegion& region, uint64_t start, uint64_t end) {
  CodeRegion part = region;
  part.start_offset = region.OffsetOf(start);
  part.start = start;
  part.end = end;
  return part;
}

void Overlay(std::vector<CodeRegion>& regions, const CodeRegion& region) {
  if (region.end <= region.start) return;

  // The regions that it overlaps.
  const auto first = std::upper_bound(regions.begin(), regions.end(), region.start, EndsAfter);
  auto end = first;
  while (end != regions.end() && end->start < region.end) ++end;

  // The first and the last of those may stick out.
  std::vector<CodeRegion> pieces;
  if (first != end && first->start < region.start) {
    pieces.push_back(PartOf(*first, first->start, region.start));
  }
  pieces.push_back(region);
  if (first != end) {
    const CodeRegion& last = *(end - 1);
    if (last.end > region.end) pieces.push_back(PartOf(last, region.end, last.end));
  }

  const auto hole = regions.erase(first, end);
  regions.insert(hole, pieces.begin(), pieces.end());
}

const CodeRegion* RegionAt(const std::vector<CodeRegion>& regions, uint64_t address) {
  const auto found = std::upper_bound(regions.begin(), regions.end(), address, EndsAfter);
  return found != regions.end() && found->Contains(address) ? &*found : nullptr;
}

}  // namespace

void AddressSpace::Map(const CodeRegion& region) { Overlay(mappings_, region); }

void AddressSpace::MapGenerated(const CodeRegion& region) { Overlay(generated_, region); }

bool AddressSpace::Find(uint64_t address, CodeRegion& region) const {
  const CodeRegion* mapped = RegionAt(mappings_, address);
  if (mapped != nullptr && (!mapped->is_anonymous || generated_.empty())) {
    region = *mapped;
    return true;
  }
  if (const CodeRegion* described = RegionAt(generated_, address)) {
    region = *described;
    return true;
  }
  if (mapped == nullptr) return false;
  region = OneByteOf(*mapped, address);  // Its neighbours may be described.
  return true;
}

bool AddressSpace::FindMapping(uint64_t address, CodeRegion& region) const {
  const CodeRegion* mapped = RegionAt(mappings_, address);
  if (mapped == nullptr) return false;
  region = *mapped;
  return true;
}

CodeRegion OneByteOf(const CodeRegion& region, uint64_t address) {
  return PartOf(region, address, address + 1);
}

}  // namespace xprof
