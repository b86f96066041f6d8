// The structures of ELF in one form for both classes, and their reading and writing in a file's own class.
#pragma once

#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "target/base/bytes.h"

namespace xprof {

// In memory each structure has its 64-bit form, which can hold either class; libelf's GElf does the same. So
// `sizeof` and ByteReader::Fixed do not apply to a file's bytes. Use ElfFormat for those.
using ElfHeader = Elf64_Ehdr;
using ElfSegment = Elf64_Phdr;
using ElfSectionHeader = Elf64_Shdr;
using ElfSymbol = Elf64_Sym;
using ElfRelocation = Elf64_Rela;
using ElfDynamicEntry = Elf64_Dyn;

// The parts of st_info, which is the same in both classes.
constexpr unsigned ElfSymbolType(unsigned char info) { return ELF64_ST_TYPE(info); }
constexpr unsigned ElfSymbolBinding(unsigned char info) { return ELF64_ST_BIND(info); }

// The parts of r_info. The overloads also serve the structures of a loaded program, such as ElfW(Rela).
constexpr uint32_t ElfRelocationSymbol(Elf64_Xword info) { return static_cast<uint32_t>(ELF64_R_SYM(info)); }
constexpr uint32_t ElfRelocationSymbol(Elf32_Word info) { return ELF32_R_SYM(info); }
constexpr uint32_t ElfRelocationType(Elf64_Xword info) { return static_cast<uint32_t>(ELF64_R_TYPE(info)); }
constexpr uint32_t ElfRelocationType(Elf32_Word info) { return ELF32_R_TYPE(info); }

// How a little-endian file stores the structures above. `Structure` is one of those six.
class ElfFormat {
 public:
  // For a file that is not ELF, is big-endian, or has an unknown class.
  ElfFormat() = default;
  explicit ElfFormat(uint8_t elf_class) : elf_class_(elf_class) {}

  uint8_t elf_class() const { return elf_class_; }
  bool is_known() const { return elf_class_ == ELFCLASS32 || elf_class_ == ELFCLASS64; }
  // Whether a supported instruction set has this class. The stacks of other programs are not unwound.
  bool IsSupported() const;
  // The size of an address, and the alignment of the tables.
  unsigned word_bytes() const { return is_narrow() ? sizeof(uint32_t) : sizeof(uint64_t); }

  template <typename Structure>
  size_t SizeOf() const;

  // Like ByteReader::Fixed, these give zeros and fail `in` if it is too short.
  template <typename Structure>
  Structure Read(ByteReader& in) const;
  uint64_t ReadWord(ByteReader& in) const;

  template <typename Structure>
  void Append(std::string& out, const Structure& value) const;

 private:
  bool is_narrow() const { return elf_class_ == ELFCLASS32; }

  uint8_t elf_class_ = ELFCLASSNONE;
};

}  // namespace xprof
