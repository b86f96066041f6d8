#include "target/record/address_space.h"

#include <algorithm>

namespace xprof {
namespace {

bool EndsAfter(uint64_t address, const CodeRegion& region) { return address < region.end; }

void Overlay(std::vector<CodeRegion>& regions, const CodeRegion& region) {
  if (region.end <= region.start) return;
  const auto first = std::upper_bound(regions.begin(), regions.end(), region.start, EndsAfter);
  auto last = first;
  while (last != regions.end() && last->start < region.end) ++last;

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
  regions.insert(regions.erase(first, last), pieces.begin(), pieces.end());
}

const CodeRegion* Search(const std::vector<CodeRegion>& regions, uint64_t address) {
  const auto found = std::upper_bound(regions.begin(), regions.end(), address, EndsAfter);
  return found != regions.end() && found->Contains(address) ? &*found : nullptr;
}

}  // namespace

void AddressSpace::Map(const CodeRegion& region) { Overlay(regions_, region); }

void AddressSpace::MapGenerated(const CodeRegion& region) { Overlay(generated_, region); }

bool AddressSpace::FindMapping(uint64_t address, CodeRegion& region) const {
  const CodeRegion* mapped = Search(regions_, address);
  if (mapped != nullptr) region = *mapped;
  return mapped != nullptr;
}

bool AddressSpace::Find(uint64_t address, CodeRegion& region) const {
  const CodeRegion* mapped = Search(regions_, address);
  const bool may_be_generated = !generated_.empty() && (mapped == nullptr || mapped->is_anonymous);
  const CodeRegion* described = may_be_generated ? Search(generated_, address) : nullptr;
  if (mapped == nullptr && described == nullptr) return false;
  region = described != nullptr ? *described : *mapped;
  // The caller may take the region for its neighbours too, and those may be described.
  if (may_be_generated && described == nullptr)
    region = {address, address + 1, region.OffsetOf(address), region.image, nullptr, true};
  return true;
}

}  // namespace xprof
