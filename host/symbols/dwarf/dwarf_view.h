// Hands libdw sections from anywhere in memory. On its own, the libdw of elfutils 0.188 reads no zstd, no
// .dwp, no .debug_sup and no supplement that holds only strings, and takes a supplement of any build.
#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <string>
#include <string_view>

#include "host/base/handle.h"
#include "host/symbols/elf/elf_file.h"

namespace xprof {

// Unpacked contents, by plain names such as ".debug_info".
using DwarfSections = std::map<std::string, std::string_view>;

// Those that names, lines and inlined frames need. The rest, such as locations, stay packed.
DwarfSections ReadDwarfSections(const ElfFile& file);

class DwarfView {
 public:
  // `file` gives the ELF class. It and the sections' bytes must outlive the view.
  DwarfView(const ElfFile& file, DwarfSections sections);
  DwarfView(const DwarfView&) = delete;
  DwarfView& operator=(const DwarfView&) = delete;

  // Null when libdw refuses the sections.
  Dwarf* dwarf() const { return dwarf_.get(); }
  // Empty when there is none.
  std::string_view Section(const std::string& name) const;

 private:
  // Returns the section's index, or SHN_UNDEF on failure.
  size_t AddSection(size_t name_offset, uint32_t type, std::string_view bytes);

  DwarfSections sections_;
  std::string section_names_;
  Handle<Elf, elf_end> elf_;
  Handle<Dwarf, dwarf_end> dwarf_;  // Declared last so that it ends first.
};

}  // namespace xprof
