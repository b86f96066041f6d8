#include "host/symbols/unpacked_debug.h"

#include <fmt/format.h>

#include "host/base/files.h"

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

}  // namespace

std::unique_ptr<ElfFile> Unpacked(std::unique_ptr<ElfFile> debug) {
  constexpr uint64_t kMostBytes = 32 << 20;
  const Elf64_Shdr* info = debug ? debug->layout().FindSection(".debug_info") : nullptr;
  // A link to a shared debug file may be relative to where this one lies.
  if (info == nullptr || (info->sh_flags & SHF_COMPRESSED) == 0 || debug->layout().build_id.empty() ||
      debug->bytes().size() > kMostBytes || debug->layout().FindSection(".gnu_debugaltlink") != nullptr) {
    return debug;
  }
  const fs::path path =
      CacheDirectory() / "debug" / fmt::format("{}-{}", debug->layout().build_id, debug->bytes().size());
  try {
    if (!fs::exists(path)) {
      fs::create_directories(path.parent_path());
      fs::permissions(path.parent_path(), fs::perms::owner_all);
      AtomicFile file(path);
      if (WriteUnpacked(*debug, file.fd())) file.Commit();
    }
  } catch (const std::runtime_error&) {  // It is only slower without a cache.
  }
  const auto file = FileSource::Open(path);
  auto copy = file ? std::make_unique<ElfFile>(file) : nullptr;
  return copy && copy->layout().FindSection(".debug_info") != nullptr ? std::move(copy) : std::move(debug);
}

}  // namespace xprof
