#pragma once

#include <gelf.h>

#include <memory>
#include <string>
#include <vector>

#include "host/base/handle.h"
#include "target/protocol/elf_layout.h"

namespace xprof {

class ElfFile {
 public:
  explicit ElfFile(std::shared_ptr<FileSource> file);

  const FileSource& bytes() const { return *file_; }
  const ElfLayout& layout() const { return layout_; }
  // Null when libelf cannot read the file.
  Elf* elf() const { return elf_.get(); }

  struct Section {
    GElf_Shdr header;
    Elf_Data* data;
  };
  std::vector<Section> SectionsOfType(uint32_t type) const;
  std::string StringAt(size_t table, size_t offset) const;
  // The values of DT_NEEDED, DT_RUNPATH and the like.
  std::vector<std::string> DynamicStrings(int64_t tag) const;
  std::string ReadAtAddress(uint64_t link_address, uint64_t size) const;

 private:
  std::shared_ptr<FileSource> file_;  // Declared first so that it closes last.
  ElfLayout layout_;
  Handle<Elf, elf_end> elf_;
};

}  // namespace xprof
