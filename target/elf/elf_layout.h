// The little of ELF that the agent needs: where things are, and which build a file is.
#pragma once

#include <elf.h>

#include <cstdint>
#include <string>
#include <vector>

#include "target/base/byte_source.h"

namespace xprof {

struct ElfSection {
  std::string name;
  Elf64_Shdr header;
};

struct ElfLayout {
  uint16_t machine = EM_NONE;  // EM_NONE when the file is not ELF.
  bool is_64_bit = false;      // Only little-endian 64-bit files have the rest filled in.
  uint64_t entry = 0;
  std::vector<Elf64_Phdr> segments;
  std::vector<ElfSection> sections;
  std::string build_id;  // In hex.
  std::string interpreter;

  const Elf64_Shdr* FindSection(const std::string& name) const;
  // The section of linkage stubs that holds the address, if one does.
  const ElfSection* FindPlt(uint64_t link_address) const;
  const Elf64_Phdr* FindSegment(uint32_t type) const;
  bool OffsetToAddress(uint64_t file_offset, uint64_t& link_address) const;
  // Also gives how many bytes of the segment follow.
  bool AddressToOffset(uint64_t link_address, uint64_t& file_offset, uint64_t& available) const;
};

ElfLayout ReadElfLayout(const ByteSource& file);

// The build id, in hex, among ELF notes; empty when there is none.
std::string FindBuildId(const std::string& notes, uint64_t alignment = 4);

// The name that `uname -m` gives a machine.
std::string ArchitectureName(uint16_t machine);

// Names one build of a binary: its build id, else "h" and a hash of its bytes. Of a file over 256 MiB it is
// "hh" and a hash of 64 MiB from all over it, since samples wait meanwhile.
std::string IdentityOf(const ByteSource& file);

}  // namespace xprof
