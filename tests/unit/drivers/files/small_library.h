// A small shared library, as a file and as a loader puts it into memory.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "target/base/bytes.h"
#include "target/elf/elf_format.h"

namespace xprof::small_library {

// The file has a page of headers and dynamic tables, a page of code, a page of data, and its section table.
// The data is loaded one page further on than it is in the file.
constexpr uint64_t kPage = 0x1000;
constexpr uint64_t kSymbols = 0x200;
constexpr uint64_t kSymbolCount = 5;
constexpr uint64_t kStrings = 0x300;
constexpr uint64_t kHash = 0x400;
constexpr uint64_t kGnuHash = 0x500;
constexpr uint64_t kCode = kPage;
constexpr uint64_t kDataOffset = 2 * kPage;
constexpr uint64_t kDataAddress = 3 * kPage;
constexpr uint64_t kSections = 3 * kPage;
constexpr uint64_t kFileBytes = kSections + 2 * sizeof(ElfSectionHeader) + 11;

struct Options {
  int64_t hash_tag = DT_GNU_HASH;
  uint64_t pointer_bias = 0;  // What a loader has added to the pointers of the dynamic section.
  char code_byte = 'c';
};

template <typename Item>
void Put(std::string& file, uint64_t offset, const std::vector<Item>& items) {
  std::memcpy(&file.at(offset), items.data(), items.size() * sizeof(Item));
}

inline ElfSegment Segment(uint32_t type, uint32_t flags, uint64_t offset, uint64_t address, uint64_t size) {
  return {.p_type = type, .p_flags = flags, .p_offset = offset, .p_vaddr = address, .p_filesz = size};
}

inline std::string File(const Options& options = {}) {
  std::string file =
      std::string(kPage, '\0') + std::string(kPage, options.code_byte) + std::string(kPage, 'd');
  Put<ElfHeader>(file, 0,
                 {{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
                   .e_machine = EM_X86_64,
                   .e_phoff = sizeof(ElfHeader),
                   .e_shoff = kSections,
                   .e_phentsize = sizeof(ElfSegment),
                   .e_phnum = 4,
                   .e_shentsize = sizeof(ElfSectionHeader),
                   .e_shnum = 2,
                   .e_shstrndx = 1}});
  Put<ElfSegment>(file, sizeof(ElfHeader),
                  {Segment(PT_LOAD, PF_R, 0, 0, kPage), Segment(PT_LOAD, PF_R | PF_X, kCode, kCode, kPage),
                   Segment(PT_LOAD, PF_R | PF_W, kDataOffset, kDataAddress, kPage),
                   Segment(PT_DYNAMIC, PF_R | PF_W, kDataOffset, kDataAddress, 6 * sizeof(ElfDynamicEntry))});

  file.replace(kStrings + 1, 11, "libsmall.so");
  Put<uint32_t>(file, kHash, {/*buckets*/ 1, /*chains*/ kSymbolCount});
  // Two buckets, for the symbols from 1 on, and one Bloom word. The chains are 1, and 2 to 4.
  Put<uint32_t>(file, kGnuHash,
                {2, 1, 1, 0, 0xffffffff, 0xffffffff, /*buckets*/ 2, 1, /*chains*/ 7, 2, 4, 9});

  const uint64_t hash = options.hash_tag == DT_HASH ? kHash : kGnuHash;
  Put<ElfDynamicEntry>(file, kDataOffset,
                       {{DT_SYMTAB, {options.pointer_bias + kSymbols}},
                        {DT_STRTAB, {options.pointer_bias + kStrings}},
                        {options.hash_tag, {options.pointer_bias + hash}},
                        {DT_STRSZ, {13}},
                        {DT_SONAME, {1}},
                        {DT_NULL, {0}}});

  const std::string names("\0.shstrtab\0", 11);
  AppendFixed(file, ElfSectionHeader{});
  AppendFixed(file, ElfSectionHeader{.sh_name = 1,
                                     .sh_type = SHT_STRTAB,
                                     .sh_offset = kFileBytes - names.size(),
                                     .sh_size = names.size()});
  return file + names;
}

// Four pages, from the library's header on.
inline std::string Loaded(const Options& options = {}) {
  const std::string file = File(options);
  return file.substr(0, kDataOffset) + std::string(kPage, '\0') + file.substr(kDataOffset, kPage);
}

}  // namespace xprof::small_library
