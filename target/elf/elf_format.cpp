#include "target/elf/elf_format.h"

#include <cstring>

#include "target/arch/arch.h"

namespace xprof {
namespace {

template <typename To, typename From>
void Convert(To& to, From from) {
  to = static_cast<To>(from);
}

// For each structure: its 32-bit form, and how to copy either form into the other.
template <typename Structure>
struct ElfFields;

template <>
struct ElfFields<ElfHeader> {
  using Narrow = Elf32_Ehdr;

  template <typename To, typename From>
  static void Copy(To& to, const From& from) {
    std::memcpy(to.e_ident, from.e_ident, EI_NIDENT);
    Convert(to.e_type, from.e_type);
    Convert(to.e_machine, from.e_machine);
    Convert(to.e_version, from.e_version);
    Convert(to.e_entry, from.e_entry);
    Convert(to.e_phoff, from.e_phoff);
    Convert(to.e_shoff, from.e_shoff);
    Convert(to.e_flags, from.e_flags);
    Convert(to.e_ehsize, from.e_ehsize);
    Convert(to.e_phentsize, from.e_phentsize);
    Convert(to.e_phnum, from.e_phnum);
    Convert(to.e_shentsize, from.e_shentsize);
    Convert(to.e_shnum, from.e_shnum);
    Convert(to.e_shstrndx, from.e_shstrndx);
  }
};

template <>
struct ElfFields<ElfSegment> {
  using Narrow = Elf32_Phdr;

  template <typename To, typename From>
  static void Copy(To& to, const From& from) {
    Convert(to.p_type, from.p_type);
    Convert(to.p_flags, from.p_flags);
    Convert(to.p_offset, from.p_offset);
    Convert(to.p_vaddr, from.p_vaddr);
    Convert(to.p_paddr, from.p_paddr);
    Convert(to.p_filesz, from.p_filesz);
    Convert(to.p_memsz, from.p_memsz);
    Convert(to.p_align, from.p_align);
  }
};

template <>
struct ElfFields<ElfSectionHeader> {
  using Narrow = Elf32_Shdr;

  template <typename To, typename From>
  static void Copy(To& to, const From& from) {
    Convert(to.sh_name, from.sh_name);
    Convert(to.sh_type, from.sh_type);
    Convert(to.sh_flags, from.sh_flags);
    Convert(to.sh_addr, from.sh_addr);
    Convert(to.sh_offset, from.sh_offset);
    Convert(to.sh_size, from.sh_size);
    Convert(to.sh_link, from.sh_link);
    Convert(to.sh_info, from.sh_info);
    Convert(to.sh_addralign, from.sh_addralign);
    Convert(to.sh_entsize, from.sh_entsize);
  }
};

template <>
struct ElfFields<ElfSymbol> {
  using Narrow = Elf32_Sym;

  template <typename To, typename From>
  static void Copy(To& to, const From& from) {
    Convert(to.st_name, from.st_name);
    Convert(to.st_info, from.st_info);
    Convert(to.st_other, from.st_other);
    Convert(to.st_shndx, from.st_shndx);
    Convert(to.st_value, from.st_value);
    Convert(to.st_size, from.st_size);
  }
};

template <>
struct ElfFields<ElfRelocation> {
  using Narrow = Elf32_Rela;

  template <typename To, typename From>
  static void Copy(To& to, const From& from) {
    Convert(to.r_offset, from.r_offset);
    Convert(to.r_addend, from.r_addend);
    SetInfo(to.r_info, ElfRelocationSymbol(from.r_info), ElfRelocationType(from.r_info));
  }

  static void SetInfo(Elf32_Word& info, uint32_t symbol, uint32_t type) { info = ELF32_R_INFO(symbol, type); }
  static void SetInfo(Elf64_Xword& info, uint32_t symbol, uint32_t type) {
    info = ELF64_R_INFO(symbol, type);
  }
};

template <>
struct ElfFields<ElfDynamicEntry> {
  using Narrow = Elf32_Dyn;

  template <typename To, typename From>
  static void Copy(To& to, const From& from) {
    Convert(to.d_tag, from.d_tag);
    Convert(to.d_un.d_val, from.d_un.d_val);
  }
};

}  // namespace

bool ElfFormat::IsSupported() const {
  for (const Arch* arch : AllArchs()) {
    if (arch->elf_class == elf_class_) return true;
  }
  return false;
}

uint64_t ElfFormat::ReadWord(ByteReader& in) const {
  return is_narrow() ? in.Fixed<uint32_t>() : in.Fixed<uint64_t>();
}

template <typename Structure>
size_t ElfFormat::SizeOf() const {
  return is_narrow() ? sizeof(typename ElfFields<Structure>::Narrow) : sizeof(Structure);
}

template <typename Structure>
Structure ElfFormat::Read(ByteReader& in) const {
  if (!is_narrow()) return in.Fixed<Structure>();

  Structure wide{};
  ElfFields<Structure>::Copy(wide, in.Fixed<typename ElfFields<Structure>::Narrow>());
  return wide;
}

template <typename Structure>
void ElfFormat::Append(std::string& out, const Structure& value) const {
  if (!is_narrow()) {
    AppendFixed(out, value);
    return;
  }
  typename ElfFields<Structure>::Narrow narrow{};
  ElfFields<Structure>::Copy(narrow, value);
  AppendFixed(out, narrow);
}

#define XPROF_INSTANTIATE_ELF_FORMAT(Structure)                     \
  template size_t ElfFormat::SizeOf<Structure>() const;             \
  template Structure ElfFormat::Read<Structure>(ByteReader&) const; \
  template void ElfFormat::Append<Structure>(std::string&, const Structure&) const;
XPROF_INSTANTIATE_ELF_FORMAT(ElfHeader)
XPROF_INSTANTIATE_ELF_FORMAT(ElfSegment)
XPROF_INSTANTIATE_ELF_FORMAT(ElfSectionHeader)
XPROF_INSTANTIATE_ELF_FORMAT(ElfSymbol)
XPROF_INSTANTIATE_ELF_FORMAT(ElfRelocation)
XPROF_INSTANTIATE_ELF_FORMAT(ElfDynamicEntry)
#undef XPROF_INSTANTIATE_ELF_FORMAT

}  // namespace xprof
