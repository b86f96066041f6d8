#include "drivers/files/elf_placement.h"

#include <algorithm>
#include <string>
#include <vector>

namespace xprof {
namespace {

bool TryEmbeddedElf(const ByteSource& bundle, uint64_t offset, const Mapping& mapping, uint64_t address,
                    EmbeddedElf& elf) {
  const SliceSource rest(bundle, offset, bundle.size() - offset);
  const ElfLayout layout = ReadElfLayout(rest);
  const ElfPlacement placement = ElfPlacement::Flat(mapping.start - mapping.file_offset + offset);
  if (!FindCodeIn(layout, placement, mapping, address, elf.code)) return false;

  elf.offset = offset;
  elf.size = ElfExtent(rest, layout);
  return elf.code.file_offset + (elf.code.end - elf.code.start) <= elf.size;
}

// The offsets from `start` to before `end` at which ELF's magic number begins, the last one first.
std::vector<uint64_t> FindElfMagic(const ByteSource& bundle, uint64_t start, uint64_t end) {
  const uint64_t end_of_last_magic = std::min<uint64_t>(end + SELFMAG - 1, bundle.size());
  const std::string block = bundle.Read(start, end_of_last_magic - start);

  std::vector<uint64_t> offsets;
  size_t hit = block.find(ELFMAG);
  while (hit != std::string::npos) {
    offsets.push_back(start + hit);
    hit = block.find(ELFMAG, hit + 1);
  }
  std::reverse(offsets.begin(), offsets.end());
  return offsets;
}

}  // namespace

bool IsCodeSegment(const ElfSegment& segment) {
  return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0;
}

bool IsConstantSegment(const ElfSegment& segment) {
  const bool is_read_only = segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0;
  return is_read_only || IsCodeSegment(segment);
}

bool FindCodeIn(const ElfLayout& layout, ElfPlacement placement, const Mapping& area, uint64_t address,
                Mapping& code) {
  for (const ElfSegment& segment : layout.segments) {
    if (!IsCodeSegment(segment)) continue;
    const uint64_t segment_start = placement.AddressOf(segment);
    const uint64_t start = std::max(segment_start, area.start);
    const uint64_t end = std::min<uint64_t>(segment_start + segment.p_filesz, area.end);
    const bool is_wanted = address == area.start || (start <= address && address < end);
    if (start >= end || !is_wanted) continue;

    code = {};
    code.start = start;
    code.end = end;
    code.file_offset = segment.p_offset + (start - segment_start);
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
  uint64_t extent = layout.format.SizeOf<ElfHeader>();
  const auto extend_to = [&extent](uint64_t end_offset) { extent = std::max(extent, end_offset); };

  for (const ElfSegment& segment : layout.segments) extend_to(segment.p_offset + segment.p_filesz);
  if (HasSectionTable(layout)) {
    extend_to(layout.header.e_shoff + layout.header.e_shnum * layout.format.SizeOf<ElfSectionHeader>());
    for (const ElfSection& section : layout.sections) {
      if (section.header.sh_type != SHT_NOBITS) extend_to(section.header.sh_offset + section.header.sh_size);
    }
  }
  return std::min(extent, bytes.size());
}

bool FindEmbeddedElf(const ByteSource& bundle, const Mapping& mapping, uint64_t address, EmbeddedElf& elf) {
  // These bound the time that a file of other code, or one that is full of magic numbers, can take.
  constexpr uint64_t kFarthestBytes = uint64_t{128} << 20;
  constexpr int kMostCandidates = 16;
  constexpr uint64_t kBlockBytes = 64 << 10;

  const uint64_t code_offset = address - mapping.start + mapping.file_offset;
  if (code_offset >= bundle.size()) return false;

  int candidates = 0;
  uint64_t end = code_offset + 1;
  while (end > 0 && code_offset + 1 - end < kFarthestBytes) {
    const uint64_t start = end - std::min(end, kBlockBytes);
    for (const uint64_t offset : FindElfMagic(bundle, start, end)) {
      if (TryEmbeddedElf(bundle, offset, mapping, address, elf)) return true;
      ++candidates;
      if (candidates == kMostCandidates) return false;
    }
    end = start;
  }
  return false;
}

}  // namespace xprof
