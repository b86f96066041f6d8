// An indexed .eh_frame or .debug_frame section (DWARF 5, section 6.4; "Exception Frames" in the Linux
// Standard Base).
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "target/base/check.h"
#include "target/unwind/address_range.h"
#include "target/unwind/cfi_program.h"
#include "target/unwind/cfi_row.h"

namespace xprof {

// All addresses are link-time addresses. The bytes are untrusted, and a damaged entry is left out. A table
// never changes, so several threads may use it.
class CfiTable {
 public:
  enum class Flavor : uint8_t { kEhFrame, kDebugFrame };

  // Where a function's frame description entry (FDE) is.
  struct Entry {
    uint64_t start;
    uint32_t length;
    uint32_t section_offset;

    AddressRange range() const { return {start, start + length}; }
  };

  CfiTable(Flavor flavor, std::string bytes, uint64_t section_address, unsigned word_bytes);

  size_t MemoryBytes() const { return bytes_.capacity() + entries_.capacity() * sizeof(Entry); }
  // One for each function, in address order.
  const std::vector<Entry>& entries() const { return entries_; }
  // How many entries start at or before the address.
  size_t CountUpTo(uint64_t link_address) const;
  const Entry* Find(uint64_t link_address) const;
  // The row's expressions point into this table.
  XPROF_MUST_USE bool FindRow(uint64_t link_address, CfiRow& row) const;

 private:
  struct Record;

  void IndexFunctions();
  bool ReadRecord(uint64_t offset, Record& record) const;
  bool ReadCie(uint64_t offset, Cie& cie) const;
  bool ReadAugmentation(const std::string& augmentation, ByteReader& body, Cie& cie) const;
  AddressRange ReadFdeHeader(ByteReader& body, const Cie& cie) const;
  EncodedPointerReader pointers() const { return {bytes_.data(), section_address_, word_bytes_}; }

  Flavor flavor_;
  std::string bytes_;
  uint64_t section_address_;
  unsigned word_bytes_;
  std::vector<Entry> entries_;
};

}  // namespace xprof
