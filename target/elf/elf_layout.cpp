#include "target/elf/elf_layout.h"

#include <algorithm>
#include <cstring>

#include "target/base/bytes.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// These bound what a damaged file can make the agent allocate.
constexpr uint64_t kMaxSectionNamesBytes = uint64_t{8} << 20;
constexpr size_t kUsualSectionNameBytes = 64;
constexpr uint64_t kMaxNoteBytes = 64 << 10;
constexpr uint64_t kMaxInterpreterBytes = 64 << 10;
constexpr uint32_t kMaxBuildIdBytes = 64;

// Fills in the machine, the format and the header.
ElfLayout ReadHeader(const ByteSource& file) {
  // No real file is shorter than the longer of the two headers, which agree up to e_machine.
  const std::string bytes = file.Read(/*offset=*/0, sizeof(ElfHeader));
  const auto start = ByteReader(bytes).Fixed<ElfHeader>();
  ElfLayout layout;
  if (std::memcmp(start.e_ident, ELFMAG, SELFMAG) != 0) return layout;
  if (start.e_ident[EI_DATA] != ELFDATA2LSB) {
    layout.machine = __builtin_bswap16(start.e_machine);
    return layout;
  }

  layout.machine = start.e_machine;
  layout.format = ElfFormat(start.e_ident[EI_CLASS]);
  ByteReader in(bytes);
  if (layout.format.is_known()) layout.header = layout.format.Read<ElfHeader>(in);
  return layout;
}

template <typename Entry>
std::vector<Entry> ReadTable(const ByteSource& file, ElfFormat format, uint64_t offset, uint16_t count,
                             uint16_t entry_bytes) {
  if (entry_bytes != format.SizeOf<Entry>()) return {};

  const std::string bytes = file.Read(offset, uint64_t{count} * entry_bytes);
  std::vector<Entry> table;
  table.reserve(bytes.size() / entry_bytes);
  ByteReader in(bytes);
  while (!in.empty()) table.push_back(format.Read<Entry>(in));
  return table;
}

std::vector<ElfSection> ReadSections(const ByteSource& file, ElfFormat format, const ElfHeader& header) {
  const auto table =
      ReadTable<ElfSectionHeader>(file, format, header.e_shoff, header.e_shnum, header.e_shentsize);
  if (header.e_shstrndx >= table.size()) return {};
  const ElfSectionHeader& names_section = table[header.e_shstrndx];
  const std::string names =
      file.Read(names_section.sh_offset, std::min(names_section.sh_size, kMaxSectionNamesBytes));

  // A GPU's sections are named after their kernels, which may take kilobytes. Many sections may share a name.
  size_t spare_bytes = 2 * names.size();
  std::vector<ElfSection> sections;
  for (const ElfSectionHeader& section : table) {
    if (section.sh_name >= names.size()) continue;
    const char* name = names.c_str() + section.sh_name;
    const size_t length = strnlen(name, std::max(kUsualSectionNameBytes, spare_bytes));
    spare_bytes -= std::min(spare_bytes, length);
    sections.push_back({std::string(name, length), section});
  }
  return sections;
}

std::string ReadBuildId(const ByteSource& file, const ElfLayout& layout) {
  // The section comes first, because the segments of a separate debug file describe the binary instead.
  if (const ElfSectionHeader* section = layout.FindSection(".note.gnu.build-id")) {
    return FindBuildId(file.Read(section->sh_offset, std::min(section->sh_size, kMaxNoteBytes)));
  }
  for (const ElfSegment& segment : layout.segments) {
    if (segment.p_type != PT_NOTE) continue;
    const std::string notes = file.Read(segment.p_offset, std::min(segment.p_filesz, kMaxNoteBytes));
    std::string id = FindBuildId(notes, segment.p_align);
    if (!id.empty()) return id;
  }
  return {};
}

std::string ReadInterpreter(const ByteSource& file, const ElfLayout& layout) {
  const ElfSegment* segment = layout.FindSegment(PT_INTERP);
  if (segment == nullptr) return {};
  const std::string path = file.Read(segment->p_offset, std::min(segment->p_filesz, kMaxInterpreterBytes));
  return ByteReader(path).CString();
}

void ReadTables(const ByteSource& file, ElfLayout& layout) {
  const ElfHeader& header = layout.header;
  layout.segments =
      ReadTable<ElfSegment>(file, layout.format, header.e_phoff, header.e_phnum, header.e_phentsize);
  layout.sections = ReadSections(file, layout.format, header);
  layout.build_id = ReadBuildId(file, layout);
  layout.interpreter = ReadInterpreter(file, layout);
}

// Takes the name or the value of a note, and skips the padding after it. The last value may lack its padding.
std::string TakeNoteField(ByteReader& in, uint32_t size, const std::string& notes, size_t alignment) {
  std::string field = in.Take(size).Rest();
  const size_t offset = notes.size() - in.remaining();
  const size_t padding = (alignment - offset % alignment) % alignment;
  in.Skip(std::min(in.remaining(), padding));
  return field;
}

}  // namespace

const ElfSectionHeader* ElfLayout::FindSection(const std::string& name) const {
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

const ElfSegment* ElfLayout::FindSegment(uint32_t type) const {
  for (const ElfSegment& segment : segments) {
    if (segment.p_type == type) return &segment;
  }
  return nullptr;
}

bool ElfLayout::OffsetToAddress(uint64_t file_offset, uint64_t& link_address) const {
  for (const ElfSegment& segment : segments) {
    const uint64_t inside = file_offset - segment.p_offset;
    if (segment.p_type != PT_LOAD || inside >= segment.p_filesz) continue;
    link_address = segment.p_vaddr + inside;
    return true;
  }
  return false;
}

bool ElfLayout::AddressToOffset(uint64_t link_address, uint64_t& file_offset, uint64_t& available) const {
  for (const ElfSegment& segment : segments) {
    const uint64_t inside = link_address - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || inside >= segment.p_filesz) continue;
    file_offset = segment.p_offset + inside;
    available = segment.p_filesz - inside;
    return true;
  }
  return false;
}

ElfLayout ReadElfLayout(const ByteSource& file) {
  ElfLayout layout = ReadHeader(file);
  if (layout.format.IsSupported()) ReadTables(file, layout);
  return layout;
}

ElfLayout ReadElfLayoutOfAnyClass(const ByteSource& file) {
  ElfLayout layout = ReadHeader(file);
  if (layout.format.is_known()) ReadTables(file, layout);
  return layout;
}

std::string FindBuildId(const std::string& notes, uint64_t alignment) {
  using NoteHeader = Elf64_Nhdr;  // Both classes have the same.
  const std::string gnu(ELF_NOTE_GNU, sizeof ELF_NOTE_GNU);
  // Notes are aligned to 4 bytes whatever their segment says, unless it says 8.
  const size_t field_alignment = alignment == sizeof(uint64_t) ? sizeof(uint64_t) : sizeof(uint32_t);

  ByteReader in(notes);
  while (!in.empty()) {
    const auto note = in.Fixed<NoteHeader>();
    const std::string owner = TakeNoteField(in, note.n_namesz, notes, field_alignment);
    const std::string value = TakeNoteField(in, note.n_descsz, notes, field_alignment);
    const bool is_build_id = note.n_type == NT_GNU_BUILD_ID && owner == gnu;
    if (is_build_id && value.size() <= kMaxBuildIdBytes) return ToHex(value);
  }
  return {};
}

}  // namespace xprof
