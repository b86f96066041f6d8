// Makes a section table for an ELF file that has none.
#pragma once

#include <cstdint>
#include <string>

#include "target/elf/elf_format.h"

namespace xprof {

class SectionWriter {
 public:
  explicit SectionWriter(ElfFormat format) : format_(format) { Add("", ElfSectionHeader()); }

  // Returns the section's index.
  uint32_t Add(const std::string& name, ElfSectionHeader header) {
    header.sh_name = static_cast<uint32_t>(names_.size());
    names_ += name + '\0';
    format_.Append(table_, header);
    ++count_;
    return count_ - 1;
  }

  // Returns the bytes that belong at `file_offset`, and points the file's header at them.
  std::string Finish(uint64_t file_offset, ElfHeader& file_header) {
    const std::string own_name = ".shstrtab";
    const size_t entry_bytes = format_.SizeOf<ElfSectionHeader>();
    ElfSectionHeader names{};
    names.sh_type = SHT_STRTAB;
    names.sh_offset = file_offset + table_.size() + entry_bytes;
    names.sh_size = names_.size() + own_name.size() + 1;
    const uint32_t names_index = Add(own_name, names);

    file_header.e_shstrndx = static_cast<uint16_t>(names_index);
    file_header.e_shoff = file_offset;
    file_header.e_shnum = static_cast<uint16_t>(count_);
    file_header.e_shentsize = static_cast<uint16_t>(entry_bytes);
    return table_ + names_;
  }

 private:
  const ElfFormat format_;
  std::string table_;
  std::string names_;
  uint32_t count_ = 0;
};

}  // namespace xprof
