// An indexed .eh_frame or .debug_frame section (DWARF 5 section 6.4; the LSB's "Exception Frames").
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/unwind/cfi_row.h"

namespace xprof {

struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;
  bool Contains(uint64_t address) const { return address >= start && address < end; }
};

// Reads a DW_EH_PE-encoded pointer that is itself stored at `field_address`.
uint64_t ReadEncodedPointer(ByteReader& in, uint8_t encoding, uint64_t field_address);

// All addresses are link-time addresses. The bytes are untrusted.
class CfiTable {
 public:
  enum class Flavor : uint8_t { kEhFrame, kDebugFrame };

  struct Entry {
    uint64_t start;
    uint32_t length;
    uint32_t section_offset;
    AddressRange range() const { return {start, start + length}; }
  };

  CfiTable(Flavor flavor, std::string bytes, uint64_t section_address);

  size_t MemoryBytes() const { return bytes_.capacity() + entries_.capacity() * sizeof(Entry); }
  // One per function, in address order.
  const std::vector<Entry>& entries() const { return entries_; }
  // How many entries start at or before `address`.
  size_t CountUpTo(uint64_t address) const;
  const Entry* Find(uint64_t address) const;
  // The row's expressions point into this table.
  bool FindRow(uint64_t address, CfiRow& row) const;

 private:
  struct Record;
  struct Cie;
  class Interpreter;

  bool ReadRecord(uint64_t offset, Record& record) const;
  bool ReadCie(uint64_t offset, Cie& cie) const;
  AddressRange ReadFdeHeader(ByteReader& body, const Cie& cie) const;
  uint64_t ReadPointer(ByteReader& in, uint8_t encoding) const;

  Flavor flavor_;
  std::string bytes_;
  uint64_t section_address_;
  std::vector<Entry> entries_;
};

}  // namespace xprof
