#include "drivers/files/elf_placement.h"

#include <algorithm>

namespace xprof {
namespace {

// Of `count` excerpts, the first starts the range and the last ends it.
uint64_t ExcerptStart(uint64_t range_bytes, uint64_t excerpt_bytes, uint64_t index, uint64_t count) {
  return count < 2 ? 0 : (range_bytes - excerpt_bytes) * index / (count - 1);
}

bool TryEmbeddedElf(const ByteSource& bundle, uint64_t offset, const Mapping& mapping, uint64_t address,
                    EmbeddedElf& elf) {
  const SliceSource rest(bundle, offset, bundle.size() - offset);
  const ElfLayout layout = ReadElfLayout(rest);
  const ElfPlacement placement{true, mapping.start - mapping.file_offset + offset};
  if (!FindCodeIn(layout, placement, mapping, address, elf.code)) return false;
  elf.offset = offset;
  elf.size = ElfExtent(rest, layout);
  return elf.code.file_offset + (elf.code.end - elf.code.start) <= elf.size;
}

}  // namespace

bool IsCodeSegment(const Elf64_Phdr& segment) {
  return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0;
}

bool IsConstantSegment(const Elf64_Phdr& segment) {
  return segment.p_type == PT_LOAD && (IsCodeSegment(segment) || (segment.p_flags & PF_W) == 0);
}

bool FindCodeIn(const ElfLayout& layout, ElfPlacement placement, const Mapping& area, uint64_t address,
                Mapping& code) {
  for (const Elf64_Phdr& segment : layout.segments) {
    const uint64_t segment_start = placement.AddressOf(segment);
    const uint64_t start = std::max(segment_start, area.start);
    const uint64_t end = std::min(segment_start + segment.p_filesz, area.end);
    const bool is_wanted = address == area.start || (start <= address && address < end);
    if (!IsCodeSegment(segment) || start >= end || !is_wanted) continue;
    code = {start, end, segment.p_offset + (start - segment_start), 0, ""};
    return true;
  }
  return false;
}

bool HasSectionTable(const ElfLayout& layout) {
  const auto names_the_sections = [](const ElfSection& section) {
    return section.header.sh_type == SHT_STRTAB && (section.name == ".shstrtab" || section.name == ".strtab");
  };
  return std::any_of(layout.sections.begin(), layout.sections.end(), names_the_sections);
}

uint64_t ElfExtent(const ByteSource& bytes, const ElfLayout& layout) {
  uint64_t extent = sizeof(Elf64_Ehdr);
  for (const Elf64_Phdr& segment : layout.segments)
    extent = std::max(extent, segment.p_offset + segment.p_filesz);
  Elf64_Ehdr header{};
  if (HasSectionTable(layout) && bytes.ReadAt(0, &header, sizeof header)) {
    extent = std::max(extent, header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr));
    for (const ElfSection& section : layout.sections) {
      if (section.header.sh_type == SHT_NOBITS) continue;
      extent = std::max(extent, section.header.sh_offset + section.header.sh_size);
    }
  }
  return std::min(extent, bytes.size());
}

bool FindEmbeddedElf(const ByteSource& bundle, const Mapping& mapping, uint64_t address, EmbeddedElf& elf) {
  constexpr uint64_t kBlockBytes = 64 << 10;
  constexpr uint64_t kFarthestBytes = uint64_t{128} << 20;
  constexpr int kMostCandidates = 16;
  const uint64_t code_offset = address - mapping.start + mapping.file_offset;
  if (code_offset >= bundle.size()) return false;
  int candidates = 0;
  for (uint64_t end = code_offset + 1; end > 0 && code_offset + 1 - end < kFarthestBytes;) {
    const uint64_t start = end - std::min(end, kBlockBytes);
    // It overlaps the next block, so that no magic number falls between the two.
    const std::string block = bundle.Read(start, std::min(end + SELFMAG - 1, bundle.size()) - start);
    std::vector<size_t> hits;
    for (size_t hit = block.find(ELFMAG); hit != std::string::npos; hit = block.find(ELFMAG, hit + 1))
      hits.push_back(hit);
    for (auto hit = hits.rbegin(); hit != hits.rend(); ++hit) {
      if (TryEmbeddedElf(bundle, start + *hit, mapping, address, elf)) return true;
      if (++candidates == kMostCandidates) return false;
    }
    end = start;
  }
  return false;
}

bool MatchesMemory(const ByteSource& file, const Mapping& range, const ByteSource& memory) {
  constexpr uint64_t kPageBytes = 4096;
  constexpr uint64_t kMostPages = 64;
  const uint64_t size = range.end - range.start;
  const uint64_t excerpt_bytes = std::min(size, kPageBytes);
  const uint64_t count = std::min((size + kPageBytes - 1) / kPageBytes, kMostPages);
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t distance = ExcerptStart(size, excerpt_bytes, index, count);
    const std::string expected = file.Read(range.file_offset + distance, excerpt_bytes);
    if (expected.empty() || expected != memory.Read(range.start + distance, excerpt_bytes)) return false;
  }
  return count > 0;
}

std::vector<Witness> ChooseWitnesses(const ByteSource& file, const Mapping& code, const ByteSource& memory) {
  constexpr uint64_t kHeaderBytes = 2048;
  constexpr uint64_t kExcerptBytes = 256;
  constexpr uint64_t kExcerptCount = 4;
  std::vector<Witness> witnesses;
  const ElfLayout layout = ReadElfLayout(file);
  const Elf64_Phdr* first = layout.FindSegment(PT_LOAD);
  uint64_t link_address = 0;
  if (first != nullptr && layout.OffsetToAddress(code.file_offset, link_address)) {
    const std::string header = file.Read(0, std::min(kHeaderBytes, first->p_filesz));
    const uint64_t if_flat = code.start - code.file_offset;
    const uint64_t if_loaded = code.start - link_address + first->p_vaddr;
    for (const uint64_t address : {if_loaded, if_flat}) {
      if (witnesses.empty() && memory.Read(address, header.size()) == header)
        witnesses.push_back({address, header});
    }
  }
  const uint64_t size = code.end - code.start;
  const uint64_t excerpt_bytes = std::min(size, kExcerptBytes);
  for (uint64_t index = 0; index < kExcerptCount; ++index) {
    const uint64_t distance = ExcerptStart(size, excerpt_bytes, index, kExcerptCount);
    witnesses.push_back({code.start + distance, file.Read(code.file_offset + distance, excerpt_bytes)});
  }
  return witnesses;
}

// One that cannot be read does not count, since a loader may unmap the headers.
Testimony HearWitnesses(const std::vector<Witness>& witnesses, const ByteSource& memory) {
  Testimony testimony = Testimony::kUnreadable;
  for (const Witness& witness : witnesses) {
    const std::string bytes = memory.Read(witness.address, witness.bytes.size());
    if (bytes.empty()) continue;
    if (bytes != witness.bytes) return Testimony::kChanged;
    testimony = Testimony::kSame;
  }
  return testimony;
}

}  // namespace xprof
