// The little of ELF that the agent needs: where a file's segments and sections are, and its build id. The
// bytes are untrusted, and a table that cannot be read is left empty.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/base/byte_source.h"
#include "target/base/check.h"
#include "target/elf/elf_format.h"

namespace xprof {

struct ElfSection {
  std::string name;
  ElfSectionHeader header;
};

struct ElfLayout {
  uint16_t machine = EM_NONE;  // EM_NONE when the file is not ELF.
  ElfFormat format;
  ElfHeader header{};  // Zeros unless the format is known.

  // ReadElfLayout fills these in only if the format is supported.
  std::vector<ElfSegment> segments;
  std::vector<ElfSection> sections;
  std::string build_id;  // In hex.
  std::string interpreter;

  // Sections without bytes in the file are not found.
  const ElfSectionHeader* FindSection(const std::string& name) const;
  // The section of PLT stubs that holds the address, if one does.
  const ElfSection* FindPlt(uint64_t link_address) const;
  // The first segment of that type.
  const ElfSegment* FindSegment(uint32_t type) const;

  // Both are false unless a segment loads that byte of the file. `available` is how many bytes of the segment
  // there are from it on.
  XPROF_MUST_USE bool OffsetToAddress(uint64_t file_offset, uint64_t& link_address) const;
  XPROF_MUST_USE bool AddressToOffset(uint64_t link_address, uint64_t& file_offset,
                                      uint64_t& available) const;
};

ElfLayout ReadElfLayout(const ByteSource& file);

// Also reads the tables of a class that no supported instruction set has. The host names the functions of
// such programs too.
ElfLayout ReadElfLayoutOfAnyClass(const ByteSource& file);

// The build id, in hex, among ELF notes; empty when there is none.
std::string FindBuildId(const std::string& notes, uint64_t alignment = 4);

}  // namespace xprof
