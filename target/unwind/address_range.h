// A half-open range of addresses.
#pragma once

#include <cstdint>

namespace xprof {

struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;

  bool Contains(uint64_t address) const { return address >= start && address < end; }
};

// Addresses wrap round, as they do in the machine.
inline uint64_t AddOffset(uint64_t address, int64_t offset) {
  return address + static_cast<uint64_t>(offset);
}

}  // namespace xprof
