#include "host/symbols/elf/elf_file.h"

#include <zstd.h>

#include <algorithm>
#include <new>
#include <utility>

namespace xprof {
namespace {

// ELFCOMPRESS_ZSTD. Older C libraries do not name it, and older libelf cannot unpack it.
constexpr uint32_t kElfCompressZstd = 2;
constexpr std::string_view kDebugPrefix = ".debug_";
constexpr std::string_view kGnuCompressedPrefix = ".zdebug_";

std::string_view BytesOfData(const Elf_Data* data) {
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

}  // namespace

std::vector<Elf_Scn*> SectionsOf(Elf* elf) {
  std::vector<Elf_Scn*> sections;
  Elf_Scn* next = elf_nextscn(elf, nullptr);
  while (next != nullptr) {
    sections.push_back(next);
    next = elf_nextscn(elf, next);
  }
  return sections;
}

ElfFile::ElfFile(std::shared_ptr<FileSource> file, std::filesystem::path path)
    : file_(std::move(file)), path_(std::move(path)), layout_(ReadElfLayoutOfAnyClass(*file_)) {
  static const bool is_libelf_ready = elf_version(EV_CURRENT) != EV_NONE;
  if (!is_libelf_ready || layout_.machine == EM_NONE) return;

  elf_.reset(elf_begin(file_->fd(), ELF_C_READ_MMAP, /*ref=*/nullptr));
  const char* identification = elf_getident(elf(), /*nbytes=*/nullptr);
  if (identification == nullptr || identification[EI_DATA] != ELFDATA2LSB) elf_.reset();
}

std::unique_ptr<ElfFile> ElfFile::Open(const std::filesystem::path& path) {
  std::shared_ptr<FileSource> bytes = FileSource::Open(path);
  if (!bytes) return nullptr;
  auto file = std::make_unique<ElfFile>(std::move(bytes), path);
  if (file->elf() == nullptr) return nullptr;
  return file;
}

std::string_view ElfFile::NameOf(Elf_Scn* section) const {
  size_t names = 0;
  GElf_Shdr header;
  if (elf_getshdrstrndx(elf(), &names) != 0 || gelf_getshdr(section, &header) == nullptr) return {};
  const char* name = elf_strptr(elf(), names, header.sh_name);
  return name != nullptr ? name : "";
}

std::vector<Elf_Scn*> ElfFile::SectionsNamed(std::string_view name) const {
  std::string compressed_name(name);
  if (name.starts_with(kDebugPrefix)) compressed_name.replace(0, kDebugPrefix.size(), kGnuCompressedPrefix);

  std::vector<Elf_Scn*> sections;
  for (Elf_Scn* section : SectionsOf(elf())) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type == SHT_NOBITS) continue;
    const std::string_view own_name = NameOf(section);
    if (own_name == name || own_name == compressed_name) sections.push_back(section);
  }
  return sections;
}

bool ElfFile::HasSection(std::string_view name) const { return !SectionsNamed(name).empty(); }

std::string_view ElfFile::Contents(std::string_view name) const {
  const std::vector<std::string_view> contents = ContentsOfEach(name);
  return contents.empty() ? std::string_view() : contents.front();
}

std::vector<std::string_view> ElfFile::ContentsOfEach(std::string_view name) const {
  std::vector<std::string_view> contents;
  for (Elf_Scn* section : SectionsNamed(name)) {
    const auto [entry, is_new] = contents_.try_emplace(section);
    if (is_new) entry->second = Unpack(section);
    contents.push_back(entry->second);
  }
  return contents;
}

bool ElfFile::IsDamaged(std::string_view name) const {
  const std::vector<Elf_Scn*> sections = SectionsNamed(name);
  GElf_Shdr header;
  if (sections.empty() || gelf_getshdr(sections.front(), &header) == nullptr) return false;
  return header.sh_size != 0 && Contents(name).empty();
}

bool ElfFile::IsPackedWithZlib(std::string_view name) const {
  const std::vector<Elf_Scn*> sections = SectionsNamed(name);
  GElf_Chdr compression;
  if (sections.empty() || gelf_getchdr(sections.front(), &compression) == nullptr) return false;
  return compression.ch_type == ELFCOMPRESS_ZLIB;
}

std::string_view ElfFile::Unpack(Elf_Scn* section) const {
  GElf_Shdr header;
  if (gelf_getshdr(section, &header) == nullptr) return {};
  if ((header.sh_flags & SHF_COMPRESSED) != 0) {
    GElf_Chdr compression;
    if (gelf_getchdr(section, &compression) == nullptr) return {};
    if (compression.ch_type == kElfCompressZstd) return UnpackZstd(section, compression.ch_size);
    if (elf_compress(section, /*type=*/0, /*flags=*/0) < 0) return {};
  } else if (NameOf(section).starts_with(kGnuCompressedPrefix)) {
    if (elf_compress_gnu(section, /*compress=*/0, /*flags=*/0) < 0) return {};
  }
  return BytesOfData(elf_getdata(section, nullptr));
}

std::string_view ElfFile::UnpackZstd(Elf_Scn* section, uint64_t size) const {
  // Debug data shrinks to a fifth or so. A header that claims this much more is damaged.
  constexpr uint64_t kMostGrowth = 4096;
  std::string_view packed = BytesOfData(elf_getdata(section, nullptr));
  packed.remove_prefix(std::min(packed.size(), gelf_fsize(elf(), ELF_T_CHDR, /*count=*/1, EV_CURRENT)));
  if (size / kMostGrowth > packed.size()) return {};

  std::unique_ptr<char[]> buffer(new (std::nothrow) char[size]);
  if (!buffer) return {};
  const size_t unpacked_size = ZSTD_decompress(buffer.get(), size, packed.data(), packed.size());
  if (unpacked_size != size) return {};
  zstd_buffers_.push_back(std::move(buffer));
  return {zstd_buffers_.back().get(), size};
}

std::vector<ElfFile::Section> ElfFile::SectionsOfType(uint32_t type) const {
  std::vector<Section> sections;
  for (Elf_Scn* next : SectionsOf(elf())) {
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

std::string ElfFile::ReadAtAddress(uint64_t elf_address, uint64_t size) const {
  uint64_t file_offset = 0;
  uint64_t available = 0;
  if (!layout_.AddressToOffset(elf_address, file_offset, available)) return {};
  return file_->Read(file_offset, std::min(size, available));
}

}  // namespace xprof
