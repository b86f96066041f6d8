#include "host/symbols/elf_file.h"

#include <algorithm>

namespace xprof {

ElfFile::ElfFile(std::shared_ptr<FileSource> file) : file_(std::move(file)), layout_(ReadElfLayout(*file_)) {
  static const bool is_ready = elf_version(EV_CURRENT) != EV_NONE;
  if (is_ready && layout_.is_64_bit) elf_.reset(elf_begin(file_->fd(), ELF_C_READ_MMAP, nullptr));
}

std::vector<ElfFile::Section> ElfFile::SectionsOfType(uint32_t type) const {
  std::vector<Section> sections;
  for (Elf_Scn* next = nullptr; (next = elf_nextscn(elf(), next)) != nullptr;) {
    Section section{};
    if (gelf_getshdr(next, &section.header) == nullptr || section.header.sh_type != type) continue;
    section.data = elf_getdata(next, nullptr);
    if (section.data != nullptr) sections.push_back(section);
  }
  return sections;
}

std::string ElfFile::StringAt(size_t table, size_t offset) const {
  const char* text = elf_strptr(elf(), table, offset);
  return text != nullptr ? text : "";
}

std::vector<std::string> ElfFile::DynamicStrings(int64_t tag) const {
  std::vector<std::string> values;
  for (const Section& section : SectionsOfType(SHT_DYNAMIC)) {
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(section.data, i, &entry) != nullptr; ++i) {
      if (entry.d_tag == tag) values.push_back(StringAt(section.header.sh_link, entry.d_un.d_val));
    }
  }
  return values;
}

std::string ElfFile::ReadAtAddress(uint64_t link_address, uint64_t size) const {
  uint64_t offset = 0;
  uint64_t available = 0;
  return layout_.AddressToOffset(link_address, offset, available)
             ? file_->Read(offset, std::min(size, available))
             : "";
}

}  // namespace xprof
