#include "host/symbols/debug_files/unpacked_debug.h"

#include <fmt/format.h>

#include "host/symbols/store/cache.h"

namespace xprof {
namespace {

bool WriteUnpacked(const ElfFile& debug, int fd) {
  const Handle<Elf, elf_end> in(elf_begin(debug.bytes().fd(), ELF_C_READ, nullptr));
  const Handle<Elf, elf_end> out(elf_begin(fd, ELF_C_WRITE, nullptr));
  GElf_Ehdr header;
  if (gelf_getehdr(in.get(), &header) == nullptr || gelf_newehdr(out.get(), ELFCLASS64) == nullptr)
    return false;
  header.e_phnum = 0;
  gelf_update_ehdr(out.get(), &header);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(in.get(), section)) != nullptr;) {
    GElf_Shdr facts;
    if (gelf_getshdr(section, &facts) == nullptr ||
        ((facts.sh_flags & SHF_COMPRESSED) != 0 && elf_compress(section, 0, 0) < 0))
      return false;
    Elf_Scn* copy = elf_newscn(out.get());
    const Elf_Data* data = elf_getdata(section, nullptr);
    Elf_Data* copied = elf_newdata(copy);
    if (data == nullptr || copied == nullptr || gelf_update_shdr(copy, gelf_getshdr(section, &facts)) == 0)
      return false;
    *copied = *data;
  }
  return elf_update(out.get(), ELF_C_WRITE) >= 0;
}

// libelf before 0.189 knows no other method.
bool IsPackedWithZlib(const ElfFile& debug, const Elf64_Shdr& section) {
  Elf64_Chdr header{};
  return (section.sh_flags & SHF_COMPRESSED) != 0 &&
         debug.bytes().ReadAt(section.sh_offset, &header, sizeof header) &&
         header.ch_type == ELFCOMPRESS_ZLIB;
}

}  // namespace

std::unique_ptr<ElfFile> Unpacked(std::unique_ptr<ElfFile> debug) {
  constexpr uint64_t kMostBytes = 32 << 20;
  const Elf64_Shdr* info = debug ? debug->layout().FindSection(".debug_info") : nullptr;
  if (info == nullptr || !IsPackedWithZlib(*debug, *info) || debug->layout().build_id.empty() ||
      debug->bytes().size() > kMostBytes) {
    return debug;
  }
  const std::string name = fmt::format("{}-{}", debug->layout().build_id, debug->bytes().size());
  Cache cache;
  auto file = cache.Open(CacheShelf::kDebugFiles, name);
  if (!file)
    file = cache.Store(CacheShelf::kDebugFiles, name, [&](int fd) { return WriteUnpacked(*debug, fd); });
  if (!file) return debug;  // It is only slower without a cache.
  // Links to other debug files are relative to where the packed one lies.
  return std::make_unique<ElfFile>(file, debug->path());
}

}  // namespace xprof
