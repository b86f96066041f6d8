#include "host/symbols/debug_files/unpacked_debug.h"

#include <fmt/format.h>

#include "host/symbols/store/cache.h"

namespace xprof {
namespace {

// The new section shares its bytes with the old one.
bool CopyUnpackedSection(Elf_Scn* section, Elf* destination) {
  GElf_Shdr header;
  if (gelf_getshdr(section, &header) == nullptr) return false;
  if ((header.sh_flags & SHF_COMPRESSED) != 0) {
    if (elf_compress(section, /*type=*/0, /*flags=*/0) < 0) return false;
    if (gelf_getshdr(section, &header) == nullptr) return false;  // Unpacking has changed it.
  }

  Elf_Scn* copy = elf_newscn(destination);
  const Elf_Data* data = elf_getdata(section, nullptr);
  Elf_Data* copied_data = elf_newdata(copy);
  if (data == nullptr || copied_data == nullptr) return false;
  *copied_data = *data;
  return gelf_update_shdr(copy, &header) != 0;
}

bool WriteUnpacked(const ElfFile& debug, int fd) {
  const Handle<Elf, elf_end> source(elf_begin(debug.bytes().fd(), ELF_C_READ, /*ref=*/nullptr));
  const Handle<Elf, elf_end> destination(elf_begin(fd, ELF_C_WRITE, /*ref=*/nullptr));
  GElf_Ehdr header;
  if (gelf_getehdr(source.get(), &header) == nullptr) return false;
  if (gelf_newehdr(destination.get(), gelf_getclass(source.get())) == nullptr) return false;
  header.e_phnum = 0;  // Addresses are taken from the binary's segments.
  gelf_update_ehdr(destination.get(), &header);

  for (Elf_Scn* section : SectionsOf(source.get())) {
    if (!CopyUnpackedSection(section, destination.get())) return false;
  }
  return elf_update(destination.get(), ELF_C_WRITE) >= 0;
}

}  // namespace

std::unique_ptr<ElfFile> Unpacked(std::unique_ptr<ElfFile> debug) {
  constexpr uint64_t kMostPackedBytes = 32 << 20;  // A larger one would push much else out of the cache.
  const std::string& build_id = debug->layout().build_id;
  // libelf before 0.189 knows no other method than zlib.
  const bool is_worth_it =
      debug->IsPackedWithZlib(".debug_info") && debug->bytes().size() <= kMostPackedBytes;
  if (!is_worth_it || build_id.empty()) return debug;

  const std::string name = fmt::format("{}-{}", build_id, debug->bytes().size());
  Cache cache;
  std::shared_ptr<FileSource> file = cache.Open(CacheShelf::kDebugFiles, name);
  if (!file) {
    file = cache.Store(CacheShelf::kDebugFiles, name, [&](int fd) { return WriteUnpacked(*debug, fd); });
  }
  if (!file) return debug;  // It is only slower without a cache.

  // Links to other debug files are relative to where the packed one lies.
  return std::make_unique<ElfFile>(file, debug->path());
}

}  // namespace xprof
