// Reads the exported symbols of an ELF file out of a process's memory, as its loader does. No system calls.
#pragma once

#include <cstdint>
#include <string>

#include "drivers/files/elf_placement.h"

namespace xprof {

// What the dynamic section says. A table that it does not name has the address zero.
struct DynamicTables {
  uint64_t symbols_link_address = 0;
  uint64_t strings_link_address = 0;
  uint64_t strings_bytes = 0;
  uint64_t hash_link_address = 0;
  uint64_t gnu_hash_link_address = 0;
  uint64_t soname_index = 0;  // In the strings.
};

// Memory is not trusted. The memory and the layout must outlive the reader.
class DynamicTableReader {
 public:
  DynamicTableReader(const ByteSource& memory, const ElfLayout& layout, ElfPlacement placement)
      : memory_(memory), layout_(layout), placement_(placement) {}

  // Reads the segment `dynamic` at a run-time address. False unless it names symbols and their strings.
  XPROF_MUST_USE bool Read(const ElfSegment& dynamic, uint64_t address, DynamicTables& tables) const;
  // Empty when it has none.
  std::string ReadSoname(const DynamicTables& tables) const;
  uint64_t CountSymbols(const DynamicTables& tables) const;

 private:
  bool IsInFile(uint64_t link_address) const;
  uint64_t LinkAddressOf(uint64_t pointer) const;
  // It gives fewer bytes where the segment ends.
  std::string ReadLinked(uint64_t link_address, uint64_t size) const;
  uint64_t CountSymbolsOfGnuHash(uint64_t link_address) const;

  const ByteSource& memory_;
  const ElfLayout& layout_;
  const ElfPlacement placement_;
};

}  // namespace xprof
