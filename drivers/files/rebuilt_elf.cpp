#include "drivers/files/rebuilt_elf.h"

#include <algorithm>
#include <cstring>

#include "target/base/bytes.h"

namespace xprof {
namespace {

constexpr uint64_t kLargestRebuiltBytes = uint64_t{4} << 30;
constexpr uint64_t kLargestDynamicTableBytes = uint64_t{16} << 20;

// The section table of a file that has lost its own.
class SectionWriter {
 public:
  SectionWriter() { Add("", {}); }

  uint32_t Add(const std::string& name, Elf64_Shdr header) {
    header.sh_name = static_cast<uint32_t>(names_.size());
    names_ += name + '\0';
    AppendFixed(table_, header);
    return count_++;
  }

  // Returns the bytes that belong at `offset`, and points the file's header at them.
  std::string Finish(uint64_t offset, Elf64_Ehdr& file_header) {
    const std::string own_name = ".shstrtab";
    Elf64_Shdr names{};
    names.sh_type = SHT_STRTAB;
    names.sh_offset = offset + table_.size() + sizeof names;
    names.sh_size = names_.size() + own_name.size() + 1;
    file_header.e_shstrndx = static_cast<uint16_t>(Add(own_name, names));
    file_header.e_shoff = offset;
    file_header.e_shnum = static_cast<uint16_t>(count_);
    file_header.e_shentsize = sizeof(Elf64_Shdr);
    return table_ + names_;
  }

 private:
  std::string table_;
  std::string names_;
  uint32_t count_ = 0;
};

Elf64_Shdr LoadedSection(const ElfLayout& layout, uint32_t type, uint64_t link_address, uint64_t size) {
  uint64_t offset = 0;
  uint64_t available = 0;
  layout.AddressToOffset(link_address, offset, available);
  Elf64_Shdr section{};
  section.sh_type = type;
  section.sh_flags = SHF_ALLOC;
  section.sh_addr = link_address;
  section.sh_offset = offset;
  section.sh_size = std::min(size, available);
  section.sh_addralign = 1;
  return section;
}

}  // namespace

std::unique_ptr<RebuiltElf> RebuiltElf::From(const ByteSource& memory, uint64_t header_address,
                                             const Mapping& area, uint64_t address) {
  const ElfLayout layout = ReadElfLayout(SliceSource(memory, header_address, kLargestRebuiltBytes));
  const Elf64_Phdr* first = layout.FindSegment(PT_LOAD);
  if (first == nullptr) return nullptr;
  const ElfPlacement loaded{false, header_address - (first->p_vaddr - first->p_offset)};
  const ElfPlacement flat{true, header_address};
  std::unique_ptr<RebuiltElf> elf(new RebuiltElf(memory, layout));
  const bool is_taken = elf->TakeWhole(header_address, area, address) ||
                        elf->TakeSegments(loaded, area, address) || elf->TakeSegments(flat, area, address);
  return is_taken ? std::move(elf) : nullptr;
}

bool RebuiltElf::TakeWhole(uint64_t header_address, const Mapping& area, uint64_t address) {
  placement_ = {true, header_address};
  if (!HasSectionTable(layout_) || !FindCodeIn(layout_, placement_, area, address, code_)) return false;
  size_ = ElfExtent(SliceSource(memory_, header_address, kLargestRebuiltBytes), layout_);
  pieces_ = {{0, size_, header_address, ""}};
  for (const Elf64_Phdr& segment : layout_.segments) {
    if (segment.p_type != PT_LOAD) continue;
    // A loader has put this segment where the file has other bytes, such as its symbols.
    const Elf64_Phdr& first = *layout_.FindSegment(PT_LOAD);
    const uint64_t loaded_at = segment.p_vaddr - (first.p_vaddr - first.p_offset);
    const bool is_mapped_apart = area.inode != 0 && loaded_at != segment.p_offset && loaded_at < size_;
    if (is_mapped_apart && area.end < header_address + size_) return false;
    if (!IsConstantSegment(segment)) pieces_.push_back({segment.p_offset, segment.p_filesz, 0, ""});
  }
  DynamicTables tables;
  const Elf64_Phdr* dynamic = layout_.FindSegment(PT_DYNAMIC);
  if (dynamic != nullptr && ReadDynamicTables(placement_.AddressOf(*dynamic), tables)) TakeSoname(tables);
  is_whole_ = true;
  return true;
}

bool RebuiltElf::TakeSegments(ElfPlacement placement, const Mapping& area, uint64_t address) {
  placement_ = placement;
  if (!FindCodeIn(layout_, placement_, area, address, code_)) return false;
  pieces_.clear();
  size_ = 0;
  for (const Elf64_Phdr& segment : layout_.segments) {
    if (segment.p_type != PT_LOAD) continue;
    if (std::max(segment.p_offset, segment.p_filesz) > kLargestRebuiltBytes) return false;
    size_ = std::max(size_, segment.p_offset + segment.p_filesz);
    if (IsConstantSegment(segment))
      pieces_.push_back({segment.p_offset, segment.p_filesz, placement_.AddressOf(segment), ""});
  }
  DynamicTables tables;
  if (const Elf64_Phdr* dynamic = layout_.FindSegment(PT_DYNAMIC)) {
    // A loader first maps the file as it is, and then moves each segment to its place.
    const Elf64_Phdr& first = *layout_.FindSegment(PT_LOAD);
    const uint64_t unmoved = placement_.AddressOf(first) - first.p_offset + dynamic->p_offset;
    if (!ReadDynamicTables(placement_.AddressOf(*dynamic), tables) && !ReadDynamicTables(unmoved, tables))
      return false;
    TakeSoname(tables);
  }
  AppendSections(tables);
  return true;
}

bool RebuiltElf::ReadDynamicTables(uint64_t address, DynamicTables& tables) const {
  constexpr uint64_t kMostEntries = 4096;
  const auto is_linked = [this](uint64_t link_address) {
    uint64_t offset = 0;
    uint64_t available = 0;
    return link_address != 0 && layout_.AddressToOffset(link_address, offset, available);
  };
  // glibc adds the load address to the pointers, and other loaders do not.
  const auto unrelocated = [&](uint64_t pointer) {
    return is_linked(pointer) ? pointer : pointer - placement_.base;
  };
  tables = {};
  const uint64_t count =
      std::min(layout_.FindSegment(PT_DYNAMIC)->p_filesz / sizeof(Elf64_Dyn), kMostEntries);
  const std::string entries = memory_.Read(address, count * sizeof(Elf64_Dyn));
  for (ByteReader in(entries); !in.empty();) {
    const auto entry = in.Fixed<Elf64_Dyn>();
    if (entry.d_tag == DT_NULL) break;
    if (entry.d_tag == DT_SYMTAB) tables.symbols = unrelocated(entry.d_un.d_ptr);
    if (entry.d_tag == DT_STRTAB) tables.strings = unrelocated(entry.d_un.d_ptr);
    if (entry.d_tag == DT_HASH) tables.hash = unrelocated(entry.d_un.d_ptr);
    if (entry.d_tag == DT_GNU_HASH) tables.gnu_hash = unrelocated(entry.d_un.d_ptr);
    if (entry.d_tag == DT_STRSZ) tables.string_bytes = entry.d_un.d_val;
    if (entry.d_tag == DT_SONAME) tables.soname = entry.d_un.d_val;
  }
  return is_linked(tables.symbols) && is_linked(tables.strings) && tables.string_bytes > 0;
}

// It is cut at the end of its segment.
std::string RebuiltElf::ReadLinked(uint64_t link_address, uint64_t size) const {
  for (const Elf64_Phdr& segment : layout_.segments) {
    const uint64_t inside = link_address - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || inside >= segment.p_filesz) continue;
    return memory_.Read(placement_.AddressOf(segment) + inside,
                        std::min({size, segment.p_filesz - inside, kLargestDynamicTableBytes}));
  }
  return {};
}

void RebuiltElf::TakeSoname(const DynamicTables& tables) {
  constexpr uint64_t kLongestName = 256;
  if (tables.soname == 0) return;
  const std::string name = ReadLinked(tables.strings + tables.soname, kLongestName);
  soname_ = ByteReader(name).CString();
}

// Only the hash tables tell. The classic one has a chain for each symbol. In GNU's, the last chain starts at
// the highest bucket and ends at an odd word.
uint64_t RebuiltElf::CountSymbols(const DynamicTables& tables) const {
  constexpr uint64_t kWordBytes = 4;
  constexpr uint64_t kLongestChain = 4096;
  if (tables.gnu_hash == 0) {
    const std::string chain_count = ReadLinked(tables.hash + kWordBytes, kWordBytes);
    return tables.hash != 0 ? ByteReader(chain_count).Fixed<uint32_t>() : 0;
  }
  struct GnuHashHeader {
    uint32_t bucket_count;
    uint32_t first_hashed;
    uint32_t bloom_count;
    uint32_t bloom_shift;
  };
  const std::string header_bytes = ReadLinked(tables.gnu_hash, sizeof(GnuHashHeader));
  const auto header = ByteReader(header_bytes).Fixed<GnuHashHeader>();
  const uint64_t buckets_address = tables.gnu_hash + sizeof header + header.bloom_count * sizeof(uint64_t);
  const std::string buckets = ReadLinked(buckets_address, header.bucket_count * kWordBytes);
  uint64_t last = 0;
  for (ByteReader in(buckets); !in.empty();) last = std::max<uint64_t>(last, in.Fixed<uint32_t>());
  if (last < header.first_hashed) return header.first_hashed;
  const uint64_t chain_address =
      buckets_address + (header.bucket_count + last - header.first_hashed) * kWordBytes;
  const std::string chain = ReadLinked(chain_address, kLongestChain * kWordBytes);
  for (ByteReader in(chain); !in.empty() && (in.Fixed<uint32_t>() & 1) == 0;) ++last;
  return last + 1;
}

void RebuiltElf::AppendSections(const DynamicTables& tables) {
  SectionWriter sections;
  for (const Elf64_Phdr& segment : layout_.segments) {
    if (!IsCodeSegment(segment)) continue;
    Elf64_Shdr text = LoadedSection(layout_, SHT_PROGBITS, segment.p_vaddr, segment.p_filesz);
    text.sh_flags |= SHF_EXECINSTR;
    sections.Add(".text", text);
  }
  if (tables.symbols != 0) {
    const Elf64_Shdr strings = LoadedSection(layout_, SHT_STRTAB, tables.strings, tables.string_bytes);
    Elf64_Shdr symbols =
        LoadedSection(layout_, SHT_DYNSYM, tables.symbols, CountSymbols(tables) * sizeof(Elf64_Sym));
    symbols.sh_entsize = sizeof(Elf64_Sym);
    symbols.sh_link = sections.Add(".dynstr", strings);
    sections.Add(".dynsym", symbols);
    // patchelf moves these two into a writable segment.
    for (const Elf64_Shdr& table : {strings, symbols}) {
      const Elf64_Phdr& first = *layout_.FindSegment(PT_LOAD);
      const uint64_t distance =
          placement_.is_flat ? table.sh_offset - first.p_offset : table.sh_addr - first.p_vaddr;
      pieces_.push_back({table.sh_offset, table.sh_size, placement_.AddressOf(first) + distance, ""});
    }
  }
  Elf64_Ehdr header{};
  ReadAt(0, &header, sizeof header);
  const uint64_t table_offset = (size_ + alignof(Elf64_Shdr) - 1) / alignof(Elf64_Shdr) * alignof(Elf64_Shdr);
  const std::string table = sections.Finish(table_offset, header);
  std::string header_bytes;
  AppendFixed(header_bytes, header);
  pieces_.push_back({0, header_bytes.size(), 0, header_bytes});
  pieces_.push_back({table_offset, table.size(), 0, table});
  size_ = table_offset + table.size();
}

bool RebuiltElf::ReadAt(uint64_t offset, void* data, size_t count) const {
  if (!Holds(offset, count)) return false;
  std::memset(data, 0, count);
  for (const Piece& piece : pieces_) {
    const uint64_t start = std::max(offset, piece.offset);
    const uint64_t end = std::min(offset + count, piece.offset + piece.size);
    if (start >= end) continue;
    char* into = static_cast<char*>(data) + (start - offset);
    if (piece.address != 0) {
      if (!memory_.ReadAt(piece.address + (start - piece.offset), into, end - start)) return false;
    } else if (piece.bytes.empty()) {
      std::memset(into, 0, end - start);
    } else {
      piece.bytes.copy(into, end - start, start - piece.offset);
    }
  }
  return true;
}

bool RebuiltElf::IsLoadedFrom(const ByteSource& file) const {
  return std::all_of(layout_.segments.begin(), layout_.segments.end(), [&](const Elf64_Phdr& segment) {
    const uint64_t start = placement_.AddressOf(segment);
    return !IsConstantSegment(segment) || segment.p_filesz == 0 ||
           MatchesMemory(file, {start, start + segment.p_filesz, segment.p_offset, 0, ""}, memory_);
  });
}

}  // namespace xprof
