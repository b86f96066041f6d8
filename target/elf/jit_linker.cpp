#include "target/elf/jit_linker.h"

#include <climits>
#include <cstring>
#include <utility>

#include "target/arch/arch.h"
#include "target/base/bytes.h"
#include "target/elf/elf_layout.h"

namespace xprof {
namespace {

bool IsCodeSection(const ElfSectionHeader& section) { return (section.sh_flags & SHF_EXECINSTR) != 0; }

ElfSegment SegmentForCode(const ElfSectionHeader& section) {
  ElfSegment segment{};
  segment.p_type = PT_LOAD;
  segment.p_flags = PF_R | PF_X;
  segment.p_offset = section.sh_offset;
  segment.p_vaddr = section.sh_addr;
  segment.p_paddr = section.sh_addr;
  segment.p_filesz = section.sh_size;
  segment.p_memsz = section.sh_size;
  segment.p_align = 1;
  return segment;
}

// Changes the object's bytes in place. They are untrusted, so whatever lies outside them reads as zeros and
// is not written.
class JitLinker {
 public:
  explicit JitLinker(std::string object)
      : bytes_(std::move(object)),
        layout_(ReadElfLayout(MemorySource(bytes_))),
        format_(layout_.format),
        arch_(FindArchByElfMachine(layout_.machine)) {}

  std::string Link(const ByteSource& memory) {
    if (!format_.IsSupported() || layout_.header.e_type != ET_REL) return {};

    // Relocations use the symbols' final values.
    for (const ElfSection& section : layout_.sections) {
      if (section.header.sh_type == SHT_SYMTAB) PlaceSymbols(section.header);
    }

    std::string segments;
    for (size_t index = 0; index < layout_.sections.size(); ++index) {
      const ElfSectionHeader& section = layout_.sections[index].header;
      if (section.sh_type == SHT_RELA) {
        ApplyRelocations(section);
        HideSection(index);
      } else if (IsCodeSection(section) && section.sh_size > 0 && Holds(section.sh_offset, section.sh_size)) {
        memory.ReadAt(section.sh_addr, &bytes_[section.sh_offset], section.sh_size);
        format_.Append(segments, SegmentForCode(section));
      }
    }
    AppendSegments(segments);
    return std::move(bytes_);
  }

 private:
  bool Holds(uint64_t offset, uint64_t size) const {
    return offset <= bytes_.size() && size <= bytes_.size() - offset;
  }

  template <typename Structure>
  Structure Get(uint64_t offset) const {
    ByteReader in(bytes_);
    in.Skip(offset);
    return format_.Read<Structure>(in);
  }

  template <typename Structure>
  void Put(uint64_t offset, const Structure& value) {
    std::string encoded;
    format_.Append(encoded, value);
    Overwrite(offset, encoded);
  }

  void Overwrite(uint64_t offset, const std::string& bytes) {
    if (Holds(offset, bytes.size())) bytes.copy(&bytes_[offset], bytes.size());
  }

  ElfSectionHeader SectionAt(size_t index) const {
    return index < layout_.sections.size() ? layout_.sections[index].header : ElfSectionHeader();
  }

  // A symbol of a relocatable object counts from its section.
  void PlaceSymbols(const ElfSectionHeader& table) {
    if (!Holds(table.sh_offset, table.sh_size)) return;
    for (uint64_t offset = 0; offset < table.sh_size; offset += format_.SizeOf<ElfSymbol>()) {
      auto symbol = Get<ElfSymbol>(table.sh_offset + offset);
      symbol.st_value += SectionAt(symbol.st_shndx).sh_addr;
      Put(table.sh_offset + offset, symbol);
    }
  }

  // Code is copied from memory instead, where it is relocated already.
  void ApplyRelocations(const ElfSectionHeader& table) {
    const ElfSectionHeader target = SectionAt(table.sh_info);
    if (IsCodeSection(target) || !Holds(table.sh_offset, table.sh_size)) return;
    for (uint64_t offset = 0; offset < table.sh_size; offset += format_.SizeOf<ElfRelocation>()) {
      ApplyRelocation(Get<ElfRelocation>(table.sh_offset + offset), SectionAt(table.sh_link), target);
    }
  }

  void ApplyRelocation(const ElfRelocation& relocation, const ElfSectionHeader& symbols,
                       const ElfSectionHeader& target) {
    const DataRelocation* kind = FindKind(ElfRelocationType(relocation.r_info));
    if (kind == nullptr) return;

    const uint64_t symbol_index = ElfRelocationSymbol(relocation.r_info);
    const auto symbol = Get<ElfSymbol>(symbols.sh_offset + symbol_index * format_.SizeOf<ElfSymbol>());
    uint64_t value = symbol.st_value + static_cast<uint64_t>(relocation.r_addend);
    if (kind->base == DataRelocation::Base::kPcRelative) value -= target.sh_addr + relocation.r_offset;

    Store(*kind, target.sh_offset + relocation.r_offset, value);
  }

  // The low bytes come first. A field of less than a byte leaves the bits above it alone.
  void Store(const DataRelocation& kind, uint64_t offset, uint64_t value) {
    const size_t byte_count = (kind.stored_bits + CHAR_BIT - 1) / CHAR_BIT;
    if (!Holds(offset, byte_count)) return;
    uint64_t word = 0;
    std::memcpy(&word, &bytes_[offset], byte_count);
    if (kind.base == DataRelocation::Base::kAdded) value = word + value;
    if (kind.base == DataRelocation::Base::kSubtracted) value = word - value;

    const uint64_t field = ~uint64_t{0} >> (sizeof word * CHAR_BIT - kind.stored_bits);
    word = (word & ~field) | (value & field);
    std::memcpy(&bytes_[offset], &word, byte_count);
  }

  const DataRelocation* FindKind(uint32_t type) const {
    if (arch_ == nullptr) return nullptr;
    for (const DataRelocation& kind : arch_->data_relocations) {
      if (kind.type == type) return &kind;
    }
    return nullptr;
  }

  // Otherwise a reader of the result would apply the relocations again.
  void HideSection(size_t index) {
    ElfSectionHeader section = SectionAt(index);
    section.sh_type = SHT_NULL;
    Put(layout_.header.e_shoff + index * format_.SizeOf<ElfSectionHeader>(), section);
  }

  void AppendSegments(const std::string& segments) {
    const size_t alignment = format_.word_bytes();
    bytes_.resize((bytes_.size() + alignment - 1) / alignment * alignment);

    ElfHeader header = layout_.header;
    header.e_type = ET_EXEC;
    header.e_phoff = bytes_.size();
    header.e_phentsize = static_cast<uint16_t>(format_.SizeOf<ElfSegment>());
    header.e_phnum = static_cast<uint16_t>(segments.size() / header.e_phentsize);
    Put(/*offset=*/0, header);
    bytes_ += segments;
  }

  std::string bytes_;
  const ElfLayout layout_;
  const ElfFormat format_;
  const Arch* const arch_;  // Null for an object of an unsupported machine.
};

}  // namespace

std::string LinkObject(std::string object, const ByteSource& memory) {
  return JitLinker(std::move(object)).Link(memory);
}

}  // namespace xprof
