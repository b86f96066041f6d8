#include "host/symbols/dwarf/dwarf_view.h"

#include <utility>

namespace xprof {

DwarfSections ReadDwarfSections(const ElfFile& file) {
  DwarfSections sections;
  for (const char* name :
       {".debug_info", ".debug_abbrev", ".debug_addr", ".debug_aranges", ".debug_line", ".debug_line_str",
        ".debug_ranges", ".debug_rnglists", ".debug_str", ".debug_str_offsets"}) {
    sections[name] = file.Contents(name);
  }
  return sections;
}

// Builds an ELF descriptor that is never written, and whose sections point at the bytes where they are.
DwarfView::DwarfView(const ElfFile& file, DwarfSections sections)
    : sections_(std::move(sections)),
      section_names_(1, '\0'),
      elf_(elf_begin(file.bytes().fd(), ELF_C_WRITE, /*ref=*/nullptr)) {
  // libdw wants one section that can stand alone, which strings cannot. It never reads this one here.
  sections_[".debug_frame"] = std::string_view("\0\0\0\0", 4);

  GElf_Ehdr header;
  if (!elf_ || gelf_getehdr(file.elf(), &header) == nullptr) return;
  if (gelf_newehdr(elf_.get(), gelf_getclass(file.elf())) == nullptr) return;
  for (const auto& [name, bytes] : sections_) {
    if (bytes.empty()) continue;
    const size_t index = AddSection(section_names_.size(), SHT_PROGBITS, bytes);
    if (index == SHN_UNDEF) return;
    section_names_ += name + '\0';
  }

  header.e_shstrndx = static_cast<GElf_Half>(AddSection(/*name_offset=*/0, SHT_STRTAB, section_names_));
  if (gelf_update_ehdr(elf_.get(), &header) == 0) return;
  dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, /*scngrp=*/nullptr));
}

std::string_view DwarfView::Section(const std::string& name) const {
  const auto found = sections_.find(name);
  return found != sections_.end() ? found->second : std::string_view();
}

size_t DwarfView::AddSection(size_t name_offset, uint32_t type, std::string_view bytes) {
  Elf_Scn* section = elf_newscn(elf_.get());
  Elf_Data* data = elf_newdata(section);
  if (data == nullptr) return SHN_UNDEF;
  data->d_buf = const_cast<char*>(bytes.data());  // libdw only reads it.
  data->d_size = bytes.size();

  GElf_Shdr header{};
  header.sh_name = static_cast<GElf_Word>(name_offset);
  header.sh_type = type;
  header.sh_size = bytes.size();
  return gelf_update_shdr(section, &header) != 0 ? elf_ndxscn(section) : SHN_UNDEF;
}

}  // namespace xprof
