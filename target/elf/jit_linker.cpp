#include "target/elf/jit_linker.h"

#include "target/base/bytes.h"
#include "target/elf/elf_layout.h"

namespace xprof {
namespace {

class Linker {
 public:
  explicit Linker(std::string object)
      : bytes_(std::move(object)), layout_(ReadElfLayout(MemorySource(bytes_))) {}

  std::string Link(const ByteSource& memory) {
    auto header = Get<Elf64_Ehdr>(0);
    if (!layout_.is_64_bit || header.e_type != ET_REL) return {};
    std::string segments;
    for (const ElfSection& section : layout_.sections) {
      if (section.header.sh_type == SHT_SYMTAB) PlaceSymbols(section.header);
    }
    for (size_t index = 0; index < layout_.sections.size(); ++index) {
      Elf64_Shdr section = layout_.sections[index].header;
      if (section.sh_type == SHT_RELA) {
        Relocate(section);
        section.sh_type = SHT_NULL;
        Put(header.e_shoff + index * sizeof section, section);
      } else if ((section.sh_flags & SHF_EXECINSTR) != 0 && section.sh_size > 0 &&
                 Holds(section.sh_offset, section.sh_size)) {
        memory.ReadAt(section.sh_addr, &bytes_[section.sh_offset], section.sh_size);
        AppendFixed(segments, Elf64_Phdr{PT_LOAD, PF_R | PF_X, section.sh_offset, section.sh_addr,
                                         section.sh_addr, section.sh_size, section.sh_size, 1});
      }
    }
    bytes_.resize((bytes_.size() + 7) / 8 * 8);
    header.e_type = ET_EXEC;
    header.e_phoff = bytes_.size();
    header.e_phentsize = sizeof(Elf64_Phdr);
    header.e_phnum = static_cast<uint16_t>(segments.size() / sizeof(Elf64_Phdr));
    Put(0, header);
    return bytes_ + segments;
  }

 private:
  bool Holds(uint64_t offset, uint64_t size) const {
    return offset <= bytes_.size() && size <= bytes_.size() - offset;
  }

  template <typename T>
  T Get(uint64_t offset) const {
    ByteReader in(bytes_);
    in.Skip(offset);
    return in.Fixed<T>();
  }

  template <typename T>
  void Put(uint64_t offset, const T& value) {
    if (Holds(offset, sizeof value)) std::memcpy(&bytes_[offset], &value, sizeof value);
  }

  Elf64_Shdr Section(size_t index) const {
    return index < layout_.sections.size() ? layout_.sections[index].header : Elf64_Shdr();
  }

  void PlaceSymbols(const Elf64_Shdr& table) {
    for (uint64_t at = 0; at < table.sh_size && Holds(table.sh_offset, table.sh_size);
         at += sizeof(Elf64_Sym)) {
      auto symbol = Get<Elf64_Sym>(table.sh_offset + at);
      symbol.st_value += Section(symbol.st_shndx).sh_addr;
      Put(table.sh_offset + at, symbol);
    }
  }

  // Only the kinds that debug and unwind tables use.
  void Relocate(const Elf64_Shdr& table) {
    const bool is_arm = layout_.machine == 183;
    const uint32_t absolute_64 = is_arm ? 257 : 1;
    const uint32_t absolute_32 = is_arm ? 258 : 10;
    const uint32_t relative_64 = is_arm ? 260 : 24;
    const uint32_t relative_32 = is_arm ? 261 : 2;
    const Elf64_Shdr target = Section(table.sh_info);
    if ((target.sh_flags & SHF_EXECINSTR) != 0 || !Holds(table.sh_offset, table.sh_size)) return;
    for (uint64_t at = 0; at < table.sh_size; at += sizeof(Elf64_Rela)) {
      const auto entry = Get<Elf64_Rela>(table.sh_offset + at);
      const auto symbol =
          Get<Elf64_Sym>(Section(table.sh_link).sh_offset + ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym));
      const auto type = static_cast<uint32_t>(ELF64_R_TYPE(entry.r_info));
      uint64_t value = symbol.st_value + static_cast<uint64_t>(entry.r_addend);
      if (type == relative_64 || type == relative_32) value -= target.sh_addr + entry.r_offset;
      if (type == absolute_64 || type == relative_64) Put(target.sh_offset + entry.r_offset, value);
      if (type == absolute_32 || type == relative_32)
        Put(target.sh_offset + entry.r_offset, static_cast<uint32_t>(value));
    }
  }

  std::string bytes_;
  const ElfLayout layout_;
};

}  // namespace

std::string LinkObject(std::string object, const ByteSource& memory) {
  return Linker(std::move(object)).Link(memory);
}

}  // namespace xprof
