#include "target/elf/elf_layout.h"

#include <algorithm>

#include "target/base/bytes.h"
#include "target/base/content_hash.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr uint16_t kMachineK1om = 181;
constexpr uint64_t kMaxTableBytes = uint64_t{8} << 20;
constexpr uint64_t kMaxNoteBytes = 64 << 10;
constexpr uint32_t kMaxBuildIdBytes = 64;
constexpr size_t kMaxSectionNameBytes = 64;
constexpr uint64_t kMaxHashedBytes = uint64_t{256} << 20;

template <typename Entry>
std::vector<Entry> ReadTable(const ByteSource& file, uint64_t offset, uint16_t count, uint16_t entry_size) {
  if (entry_size != sizeof(Entry) || count == 0 || count > file.size() / sizeof(Entry)) return {};
  std::vector<Entry> table(count);
  if (!file.ReadAt(offset, table.data(), count * sizeof(Entry))) table.clear();
  return table;
}

std::vector<ElfSection> ReadSections(const ByteSource& file, const Elf64_Ehdr& header) {
  const auto table = ReadTable<Elf64_Shdr>(file, header.e_shoff, header.e_shnum, header.e_shentsize);
  if (header.e_shstrndx >= table.size()) return {};
  const Elf64_Shdr& names_section = table[header.e_shstrndx];
  const std::string names =
      file.Read(names_section.sh_offset, std::min(names_section.sh_size, kMaxTableBytes));
  std::vector<ElfSection> sections;
  for (const Elf64_Shdr& section : table) {
    if (section.sh_name >= names.size()) continue;
    const char* name = names.c_str() + section.sh_name;
    sections.push_back({std::string(name, strnlen(name, kMaxSectionNameBytes)), section});
  }
  return sections;
}

std::string ReadBuildId(const ByteSource& file, const ElfLayout& layout) {
  // The section comes first: the segments of a separate debug file describe the binary, not itself.
  if (const Elf64_Shdr* section = layout.FindSection(".note.gnu.build-id")) {
    return FindBuildId(file.Read(section->sh_offset, std::min(section->sh_size, kMaxNoteBytes)));
  }
  for (const Elf64_Phdr& segment : layout.segments) {
    if (segment.p_type != PT_NOTE) continue;
    std::string id =
        FindBuildId(file.Read(segment.p_offset, std::min(segment.p_filesz, kMaxNoteBytes)), segment.p_align);
    if (!id.empty()) return id;
  }
  return {};
}

// The first and the last bytes are among them. Part of the result format.
std::string HashOfExcerpts(const ByteSource& file) {
  constexpr uint64_t kExcerptBytes = 64 << 10;
  constexpr uint64_t kExcerptCount = 1024;
  std::string hashes = std::to_string(file.size());
  for (uint64_t index = 0; index < kExcerptCount; ++index) {
    const uint64_t offset = (file.size() - kExcerptBytes) * index / (kExcerptCount - 1);
    hashes += ContentHash(SliceSource(file, offset, kExcerptBytes));
  }
  return ContentHash(MemorySource(hashes));
}

}  // namespace

const Elf64_Shdr* ElfLayout::FindSection(const std::string& name) const {
  for (const ElfSection& section : sections) {
    if (section.name == name && section.header.sh_type != SHT_NOBITS) return &section.header;
  }
  return nullptr;
}

const ElfSection* ElfLayout::FindPlt(uint64_t link_address) const {
  for (const ElfSection& section : sections) {
    if (link_address - section.header.sh_addr >= section.header.sh_size) continue;
    if (StartsWith(section.name, ".plt") || section.name == ".iplt") return &section;
  }
  return nullptr;
}

const Elf64_Phdr* ElfLayout::FindSegment(uint32_t type) const {
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == type) return &segment;
  }
  return nullptr;
}

bool ElfLayout::OffsetToAddress(uint64_t file_offset, uint64_t& link_address) const {
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD || file_offset - segment.p_offset >= segment.p_filesz) continue;
    link_address = file_offset - segment.p_offset + segment.p_vaddr;
    return true;
  }
  return false;
}

bool ElfLayout::AddressToOffset(uint64_t link_address, uint64_t& file_offset, uint64_t& available) const {
  for (const Elf64_Phdr& segment : segments) {
    const uint64_t inside = link_address - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || inside >= segment.p_filesz) continue;
    file_offset = segment.p_offset + inside;
    available = segment.p_filesz - inside;
    return true;
  }
  return false;
}

ElfLayout ReadElfLayout(const ByteSource& file) {
  ElfLayout layout;
  Elf64_Ehdr header{};
  if (!file.ReadAt(0, &header, sizeof header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return layout;
  const bool little_endian = header.e_ident[EI_DATA] == ELFDATA2LSB;
  layout.machine = little_endian ? header.e_machine : __builtin_bswap16(header.e_machine);
  layout.is_64_bit = little_endian && header.e_ident[EI_CLASS] == ELFCLASS64;
  if (!layout.is_64_bit) return layout;
  layout.entry = header.e_entry;
  layout.segments = ReadTable<Elf64_Phdr>(file, header.e_phoff, header.e_phnum, header.e_phentsize);
  layout.sections = ReadSections(file, header);
  layout.build_id = ReadBuildId(file, layout);
  if (const Elf64_Phdr* segment = layout.FindSegment(PT_INTERP)) {
    const std::string path = file.Read(segment->p_offset, std::min(segment->p_filesz, kMaxNoteBytes));
    layout.interpreter = ByteReader(path).CString();
  }
  return layout;
}

std::string FindBuildId(const std::string& notes, uint64_t alignment) {
  const size_t step = alignment == 8 ? 8 : 4;
  ByteReader in(notes);
  const auto take_padded = [&](uint32_t size) {
    std::string bytes = in.Take(size).Rest();
    in.Skip(std::min(in.remaining(), (in.remaining() - notes.size()) % step));
    return bytes;
  };
  while (!in.empty()) {
    const auto note = in.Fixed<Elf64_Nhdr>();
    const std::string owner = take_padded(note.n_namesz);
    const std::string value = take_padded(note.n_descsz);
    if (note.n_type == NT_GNU_BUILD_ID && owner == std::string("GNU") + '\0' &&
        value.size() <= kMaxBuildIdBytes) {
      return ToHex(value);
    }
  }
  return {};
}

std::string ArchitectureName(uint16_t machine) {
  constexpr uint16_t kMachineAarch64 = 183;  // Old C libraries do not name these two.
  constexpr uint16_t kMachineRiscV = 243;
  switch (machine) {
    case EM_X86_64:
      return "x86_64";
    case kMachineAarch64:
      return "aarch64";
    case kMachineK1om:
      return "k1om";
    case EM_386:
      return "i686";
    case EM_ARM:
      return "arm";
    case EM_PPC64:
      return "ppc64";
    case kMachineRiscV:
      return "riscv";
    default:
      return "ELF machine " + std::to_string(machine);
  }
}

std::string IdentityOf(const ByteSource& file) {
  std::string build_id = ReadElfLayout(file).build_id;
  if (!build_id.empty()) return build_id;
  return file.size() <= kMaxHashedBytes ? "h" + ContentHash(file) : "hh" + HashOfExcerpts(file);
}

}  // namespace xprof
