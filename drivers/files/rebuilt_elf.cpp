#include "drivers/files/rebuilt_elf.h"

#include <algorithm>
#include <cstring>

#include "drivers/files/memory_match.h"
#include "drivers/files/section_writer.h"
#include "target/base/bytes.h"

namespace xprof {
namespace {

// A header that claims more than this is taken for garbage.
constexpr uint64_t kLargestRebuiltBytes = uint64_t{4} << 30;

// It is cut at the end of its segment, and is empty if it is in none.
ElfSectionHeader LoadedSection(const ElfLayout& layout, uint32_t type, uint64_t link_address, uint64_t size) {
  ElfSectionHeader section{};
  section.sh_type = type;
  section.sh_flags = SHF_ALLOC;
  section.sh_addr = link_address;
  section.sh_addralign = 1;

  uint64_t file_offset = 0;
  uint64_t available = 0;
  if (layout.AddressToOffset(link_address, file_offset, available)) {
    section.sh_offset = file_offset;
    section.sh_size = std::min(size, available);
  }
  return section;
}

// The ELF address that the file's header has, given its first loadable segment.
uint64_t LinkAddressOfHeader(const ElfSegment& first) { return first.p_vaddr - first.p_offset; }

}  // namespace

std::unique_ptr<RebuiltElf> RebuiltElf::From(const ByteSource& memory, uint64_t header_address,
                                             const Mapping& area, uint64_t address) {
  const ElfLayout layout = ReadElfLayout(SliceSource(memory, header_address, kLargestRebuiltBytes));
  const ElfSegment* first = layout.FindSegment(PT_LOAD);
  if (first == nullptr) return nullptr;

  std::unique_ptr<RebuiltElf> elf(new RebuiltElf(memory, layout));
  const uint64_t load_bias = header_address - LinkAddressOfHeader(*first);
  if (elf->TakeWhole(header_address, area, address)) return elf;
  if (elf->TakeSegments(ElfPlacement::Loaded(load_bias), area, address)) return elf;
  if (elf->TakeSegments(ElfPlacement::Flat(header_address), area, address)) return elf;
  return nullptr;
}

bool RebuiltElf::TakeWhole(uint64_t header_address, const Mapping& area, uint64_t address) {
  placement_ = ElfPlacement::Flat(header_address);
  if (!HasSectionTable(layout_) || !FindCodeIn(layout_, placement_, area, address, code_)) return false;
  size_ = ElfExtent(SliceSource(memory_, header_address, kLargestRebuiltBytes), layout_);
  if (IsLoadedOverItself(header_address, area)) return false;

  AddMemory(/*file_offset=*/0, size_, header_address);
  for (const ElfSegment& segment : layout_.segments) {
    const bool is_data = segment.p_type == PT_LOAD && !IsConstantSegment(segment);
    if (is_data) AddPiece(Piece::Source::kZeros, segment.p_offset, segment.p_filesz);
  }

  if (const ElfSegment* dynamic = layout_.FindSegment(PT_DYNAMIC)) {
    const DynamicTableReader reader = DynamicReader();
    DynamicTables tables;
    if (reader.Read(*dynamic, placement_.AddressOf(*dynamic), tables)) soname_ = reader.ReadSoname(tables);
  }
  is_whole_ = true;
  return true;
}

// Whether a loader has mapped a segment where the file has other bytes, such as its symbols.
bool RebuiltElf::IsLoadedOverItself(uint64_t header_address, const Mapping& area) const {
  const bool maps_part_of_file = area.inode != 0 && area.end < header_address + size_;
  if (!maps_part_of_file) return false;

  return std::any_of(layout_.segments.begin(), layout_.segments.end(), [&](const ElfSegment& segment) {
    const uint64_t distance_from_header = segment.p_vaddr - LinkAddressOfHeader(first_segment());
    const bool is_moved = distance_from_header != segment.p_offset;
    return segment.p_type == PT_LOAD && is_moved && distance_from_header < size_;
  });
}

bool RebuiltElf::TakeSegments(ElfPlacement placement, const Mapping& area, uint64_t address) {
  placement_ = placement;
  if (!FindCodeIn(layout_, placement_, area, address, code_)) return false;

  pieces_.clear();
  size_ = 0;
  for (const ElfSegment& segment : layout_.segments) {
    if (segment.p_type != PT_LOAD) continue;
    if (segment.p_offset > kLargestRebuiltBytes || segment.p_filesz > kLargestRebuiltBytes) return false;
    size_ = std::max<uint64_t>(size_, segment.p_offset + segment.p_filesz);
    if (IsConstantSegment(segment))
      AddMemory(segment.p_offset, segment.p_filesz, placement_.AddressOf(segment));
  }

  DynamicTables tables;
  if (const ElfSegment* dynamic = layout_.FindSegment(PT_DYNAMIC)) {
    // A loader first maps the file as it is, and then moves each segment to its place.
    const uint64_t header_address = placement_.AddressOf(first_segment()) - first_segment().p_offset;
    const DynamicTableReader reader = DynamicReader();
    const bool has_tables = reader.Read(*dynamic, placement_.AddressOf(*dynamic), tables) ||
                            reader.Read(*dynamic, header_address + dynamic->p_offset, tables);
    if (!has_tables) return false;
    soname_ = reader.ReadSoname(tables);
  }
  AddSections(tables);
  return true;
}

void RebuiltElf::AddSections(const DynamicTables& tables) {
  const ElfFormat format = layout_.format;
  SectionWriter sections(format);
  for (const ElfSegment& segment : layout_.segments) {
    if (!IsCodeSegment(segment)) continue;
    ElfSectionHeader text = LoadedSection(layout_, SHT_PROGBITS, segment.p_vaddr, segment.p_filesz);
    text.sh_flags |= SHF_EXECINSTR;
    sections.Add(".text", text);
  }

  if (tables.symbols_link_address != 0) {
    const uint64_t symbols_bytes = DynamicReader().CountSymbols(tables) * format.SizeOf<ElfSymbol>();
    const ElfSectionHeader strings =
        LoadedSection(layout_, SHT_STRTAB, tables.strings_link_address, tables.strings_bytes);
    ElfSectionHeader symbols = LoadedSection(layout_, SHT_DYNSYM, tables.symbols_link_address, symbols_bytes);
    symbols.sh_entsize = format.SizeOf<ElfSymbol>();
    symbols.sh_link = sections.Add(".dynstr", strings);
    sections.Add(".dynsym", symbols);

    // patchelf moves these two into a writable segment.
    for (const ElfSectionHeader& table : {strings, symbols}) {
      AddMemory(table.sh_offset, table.sh_size, placement_.AddressOf(table.sh_offset, table.sh_addr));
    }
  }

  const std::string loaded_header = Read(0, format.SizeOf<ElfHeader>());
  ByteReader header_reader(loaded_header);
  auto header = format.Read<ElfHeader>(header_reader);
  const uint64_t table_offset = (size_ + format.word_bytes() - 1) / format.word_bytes() * format.word_bytes();
  const std::string table = sections.Finish(table_offset, header);

  std::string new_header;
  format.Append(new_header, header);
  AddOwnBytes(/*file_offset=*/0, new_header);
  AddOwnBytes(table_offset, table);
  size_ = table_offset + table.size();
}

RebuiltElf::Piece& RebuiltElf::AddPiece(Piece::Source source, uint64_t file_offset, uint64_t size) {
  Piece piece;
  piece.source = source;
  piece.file_offset = file_offset;
  piece.size = size;
  pieces_.push_back(piece);
  return pieces_.back();
}

void RebuiltElf::AddMemory(uint64_t file_offset, uint64_t size, uint64_t address) {
  AddPiece(Piece::Source::kMemory, file_offset, size).address = address;
}

void RebuiltElf::AddOwnBytes(uint64_t file_offset, const std::string& bytes) {
  AddPiece(Piece::Source::kOwnBytes, file_offset, bytes.size()).bytes = bytes;
}

bool RebuiltElf::ReadAt(uint64_t offset, void* data, size_t count) const {
  if (!Holds(offset, count)) return false;
  std::memset(data, 0, count);
  for (const Piece& piece : pieces_) {
    const uint64_t start = std::max(offset, piece.file_offset);
    const uint64_t end = std::min<uint64_t>(offset + count, piece.file_offset + piece.size);
    if (start >= end) continue;

    char* into = static_cast<char*>(data) + (start - offset);
    const uint64_t offset_in_piece = start - piece.file_offset;
    switch (piece.source) {
      case Piece::Source::kZeros:
        std::memset(into, 0, end - start);
        break;
      case Piece::Source::kMemory:
        if (!memory_.ReadAt(piece.address + offset_in_piece, into, end - start)) return false;
        break;
      case Piece::Source::kOwnBytes:
        piece.bytes.copy(into, end - start, offset_in_piece);
        break;
    }
  }
  return true;
}

bool RebuiltElf::IsLoadedFrom(const ByteSource& file) const {
  for (const ElfSegment& segment : layout_.segments) {
    if (!IsConstantSegment(segment) || segment.p_filesz == 0) continue;
    Mapping range;
    range.start = placement_.AddressOf(segment);
    range.end = range.start + segment.p_filesz;
    range.file_offset = segment.p_offset;
    if (!MatchesMemory(file, range, memory_)) return false;
  }
  return true;
}

}  // namespace xprof
