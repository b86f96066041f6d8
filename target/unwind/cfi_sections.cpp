#include "target/unwind/cfi_sections.h"

#include <algorithm>
#include <string>

#include "target/base/bytes.h"
#include "target/unwind/encoded_pointer.h"

namespace xprof {
namespace {

// A table is read into memory whole, so this bounds what a damaged file can cost.
constexpr uint64_t kMaxUnwindTableBytes = uint64_t{512} << 20;
constexpr uint64_t kSectionIsCompressed = 0x800;  // SHF_COMPRESSED, which old C libraries lack.

const ElfSectionHeader* FindReadableSection(const ElfLayout& layout, const std::string& name) {
  const ElfSectionHeader* section = layout.FindSection(name);
  if (section == nullptr || section->sh_size > kMaxUnwindTableBytes) return nullptr;
  return (section->sh_flags & kSectionIsCompressed) == 0 ? section : nullptr;
}

CfiTable TableOfSection(CfiTable::Flavor flavor, const ByteSource& file, const ElfLayout& layout,
                        const ElfSectionHeader& section) {
  return {flavor, file.Read(section.sh_offset, section.sh_size), section.sh_addr, layout.format.word_bytes()};
}

// For files without section headers. The table runs from where .eh_frame_hdr points to its terminator.
void AddTableFromSegment(const ByteSource& file, const ElfLayout& layout, std::vector<CfiTable>& tables) {
  // The pointer to .eh_frame follows.
  struct EhFrameHdr {
    uint8_t version;
    uint8_t eh_frame_ptr_enc;
    uint8_t fde_count_enc;
    uint8_t table_enc;
  };
  constexpr uint64_t kMostHeaderBytes = 16;  // With the pointer in any encoding.
  const ElfSegment* segment = layout.FindSegment(PT_GNU_EH_FRAME);
  if (segment == nullptr) return;

  const unsigned word_bytes = layout.format.word_bytes();
  const std::string bytes = file.Read(segment->p_offset, std::min(segment->p_filesz, kMostHeaderBytes));
  const EncodedPointerReader pointers(bytes.data(), segment->p_vaddr, word_bytes);
  ByteReader in(bytes);
  const auto header = in.Fixed<EhFrameHdr>();
  const uint64_t link_address = pointers.ReadPointer(in, header.eh_frame_ptr_enc);

  uint64_t file_offset = 0;
  uint64_t available = 0;
  if (!in.ok() || !layout.AddressToOffset(link_address, file_offset, available)) return;
  tables.emplace_back(CfiTable::Flavor::kEhFrame,
                      file.Read(file_offset, std::min(available, kMaxUnwindTableBytes)), link_address,
                      word_bytes);
}

}  // namespace

std::vector<CfiTable> ReadCfiTables(const ByteSource& file, const ElfLayout& layout) {
  std::vector<CfiTable> tables;
  if (const ElfSectionHeader* section = FindReadableSection(layout, ".eh_frame")) {
    tables.push_back(TableOfSection(CfiTable::Flavor::kEhFrame, file, layout, *section));
  } else {
    AddTableFromSegment(file, layout, tables);
  }
  if (const ElfSectionHeader* section = FindReadableSection(layout, ".debug_frame")) {
    tables.push_back(TableOfSection(CfiTable::Flavor::kDebugFrame, file, layout, *section));
  }
  return tables;
}

UnwindGap GapAround(const std::vector<CfiTable>& tables, uint64_t link_address) {
  UnwindGap gap;
  gap.range.end = UINT64_MAX;
  for (const CfiTable& table : tables) {
    const std::vector<CfiTable::Entry>& entries = table.entries();
    const size_t count_before = table.CountUpTo(link_address);
    if (count_before < entries.size()) gap.range.end = std::min(gap.range.end, entries[count_before].start);
    if (count_before == 0) continue;

    const AddressRange previous = entries[count_before - 1].range();
    gap.previous_function = std::max(gap.previous_function, previous.start);
    gap.range.start = std::max(gap.range.start, previous.end);
  }
  return gap;
}

}  // namespace xprof
