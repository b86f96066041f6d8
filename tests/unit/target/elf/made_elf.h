// ELF files of either class, built from the structures of <elf.h> and not through the code under test.
#pragma once

#include <elf.h>

#include <cstdint>
#include <string>
#include <vector>

#include "target/base/bytes.h"

namespace xprof {

struct Elf32Class {
  static constexpr uint8_t kClass = ELFCLASS32;
  using Header = Elf32_Ehdr;
  using Segment = Elf32_Phdr;
  using Section = Elf32_Shdr;
};

struct Elf64Class {
  static constexpr uint8_t kClass = ELFCLASS64;
  using Header = Elf64_Ehdr;
  using Segment = Elf64_Phdr;
  using Section = Elf64_Shdr;
};

template <typename Structure>
std::string BytesOfStructure(const Structure& structure) {
  std::string bytes;
  AppendFixed(bytes, structure);
  return bytes;
}

// One ELF note, padded as it would be at the start of a section.
inline std::string MadeNote(const std::string& owner, uint32_t type, const std::string& value,
                            size_t alignment = 4) {
  const auto owner_bytes = static_cast<uint32_t>(owner.size() + 1);
  std::string note = BytesOfStructure(Elf64_Nhdr{owner_bytes, static_cast<uint32_t>(value.size()), type});
  for (const std::string& field : {owner + '\0', value}) {
    note += field;
    note.resize((note.size() + alignment - 1) / alignment * alignment);
  }
  return note;
}

template <typename Class = Elf64Class>
class MadeElfFile {
 public:
  using Section = typename Class::Section;
  using Segment = typename Class::Segment;

  // The first section that is added has index 1. The reference lasts until the next is added.
  Section& AddSection(const std::string& name, const std::string& bytes, uint32_t link_address = 0) {
    Section section{};
    section.sh_name = static_cast<uint32_t>(names_.size());
    section.sh_type = SHT_PROGBITS;
    section.sh_addr = link_address;
    section.sh_offset = static_cast<uint32_t>(contents_.size());
    section.sh_size = static_cast<uint32_t>(bytes.size());
    names_ += name + '\0';
    contents_ += bytes;
    return sections_.emplace_back(section);
  }

  // The segment holds the section that was added last.
  Segment& AddSegment(uint32_t type) {
    Segment segment{};
    segment.p_type = type;
    segment.p_offset = sections_.back().sh_offset;
    segment.p_vaddr = sections_.back().sh_addr;
    segment.p_filesz = sections_.back().sh_size;
    return segments_.emplace_back(segment);
  }

  std::string Bytes() const {
    MadeElfFile whole = *this;
    whole.AddSection("", names_ + '\0');
    std::string file = whole.contents_;

    typename Class::Header start = header;
    start.e_phoff = static_cast<uint32_t>(file.size());
    start.e_phentsize = sizeof(Segment);
    start.e_phnum = static_cast<uint16_t>(segments_.size());
    for (const Segment& segment : segments_) AppendFixed(file, segment);

    start.e_shoff = static_cast<uint32_t>(file.size());
    start.e_shentsize = sizeof(Section);
    start.e_shnum = static_cast<uint16_t>(whole.sections_.size());
    start.e_shstrndx = start.e_shnum - 1;
    for (const Section& section : whole.sections_) AppendFixed(file, section);
    return file.replace(0, sizeof start, BytesOfStructure(start));
  }

  typename Class::Header header{{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, Class::kClass, ELFDATA2LSB}};

 private:
  std::string contents_ = std::string(sizeof(typename Class::Header), '\0');
  std::string names_ = std::string(1, '\0');
  std::vector<Section> sections_ = std::vector<Section>(1);
  std::vector<Segment> segments_;
};

}  // namespace xprof
