// A little-endian ELF file of either class, with its sections unpacked on demand. For one thread at a time.
#pragma once

#include <gelf.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "host/base/handle.h"
#include "target/base/byte_source.h"
#include "target/elf/elf_layout.h"

namespace xprof {

// In the order of the file. Empty when `elf` is null.
std::vector<Elf_Scn*> SectionsOf(Elf* elf);

class ElfFile {
 public:
  // Links inside the file may be relative to `path`, which is empty for a file that has none.
  explicit ElfFile(std::shared_ptr<FileSource> file, std::filesystem::path path = {});
  // Null unless the path holds an ELF file.
  static std::unique_ptr<ElfFile> Open(const std::filesystem::path& path);

  const FileSource& bytes() const { return *file_; }
  const std::filesystem::path& path() const { return path_; }
  const ElfLayout& layout() const { return layout_; }
  // Null when libelf cannot read the file.
  Elf* elf() const { return elf_.get(); }

  struct Section {
    GElf_Shdr header;
    Elf_Data* data;
  };
  std::vector<Section> SectionsOfType(uint32_t type) const;

  // In these five, ".debug_x" also finds ".zdebug_x".
  bool HasSection(std::string_view name) const;
  // Unpacked if zlib or zstd compressed it. Empty when the section is missing or damaged. The bytes last as
  // long as this object.
  std::string_view Contents(std::string_view name) const;
  // For a name that several sections have.
  std::vector<std::string_view> ContentsOfEach(std::string_view name) const;
  // The section has bytes, and they cannot be unpacked.
  bool IsDamaged(std::string_view name) const;
  // In the standard way, with SHF_COMPRESSED. It is false once the contents have been unpacked.
  bool IsPackedWithZlib(std::string_view name) const;

  // `table` is the index of a section of strings. Empty when there is no such string.
  std::string StringAt(size_t table, size_t offset) const;
  // Gives fewer bytes where the segment ends, and none outside one.
  std::string ReadAtAddress(uint64_t elf_address, uint64_t size) const;

 private:
  std::string_view NameOf(Elf_Scn* section) const;
  std::vector<Elf_Scn*> SectionsNamed(std::string_view name) const;
  std::string_view Unpack(Elf_Scn* section) const;
  std::string_view UnpackZstd(Elf_Scn* section, uint64_t size) const;

  std::shared_ptr<FileSource> file_;  // Declared first so that it closes last.
  std::filesystem::path path_;
  ElfLayout layout_;
  Handle<Elf, elf_end> elf_;
  // What has been unpacked so far.
  mutable std::map<Elf_Scn*, std::string_view> contents_;
  mutable std::vector<std::unique_ptr<char[]>> zstd_buffers_;
};

}  // namespace xprof
