#include "drivers/files/memory_match.h"

#include <algorithm>
#include <string>

#include "drivers/files/elf_placement.h"
#include "target/elf/elf_layout.h"

namespace xprof {
namespace {

// Spreads `count` excerpts evenly, so that the first starts the range and the last ends it.
uint64_t ExcerptStart(uint64_t range_bytes, uint64_t excerpt_bytes, uint64_t index, uint64_t count) {
  return count < 2 ? 0 : (range_bytes - excerpt_bytes) * index / (count - 1);
}

void AddHeaderExcerpt(const ByteSource& file, const Mapping& code, const ByteSource& memory,
                      std::vector<CodeExcerpt>& excerpts) {
  // Linkers put the build id right after the program headers.
  constexpr uint64_t kHeaderBytes = 2048;

  const ElfLayout layout = ReadElfLayout(file);
  const ElfSegment* first = layout.FindSegment(PT_LOAD);
  uint64_t code_link_address = 0;
  if (first == nullptr || !layout.OffsetToAddress(code.file_offset, code_link_address)) return;

  const std::string header = file.Read(0, std::min<uint64_t>(kHeaderBytes, first->p_filesz));
  const uint64_t address_if_loaded = code.start - code_link_address + first->p_vaddr;
  const uint64_t address_if_flat = code.start - code.file_offset;
  for (const uint64_t address : {address_if_loaded, address_if_flat}) {
    if (memory.Read(address, header.size()) != header) continue;
    excerpts.push_back({address, header});
    return;
  }
}

}  // namespace

bool MatchesMemory(const ByteSource& file, const Mapping& range, const ByteSource& memory) {
  constexpr uint64_t kMostPages = 64;
  const uint64_t size = range.end - range.start;
  const uint64_t excerpt_bytes = std::min(size, kSmallestPageBytes);
  const uint64_t count = std::min((size + kSmallestPageBytes - 1) / kSmallestPageBytes, kMostPages);

  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t distance = ExcerptStart(size, excerpt_bytes, index, count);
    const std::string expected = file.Read(range.file_offset + distance, excerpt_bytes);
    if (expected.empty() || expected != memory.Read(range.start + distance, excerpt_bytes)) return false;
  }
  return count > 0;
}

std::vector<CodeExcerpt> ChooseExcerpts(const ByteSource& file, const Mapping& code,
                                        const ByteSource& memory) {
  // Writable code is compared up to a thousand times a second.
  constexpr uint64_t kExcerptBytes = 256;
  constexpr uint64_t kExcerptCount = 4;

  std::vector<CodeExcerpt> excerpts;
  AddHeaderExcerpt(file, code, memory, excerpts);

  const uint64_t size = code.end - code.start;
  const uint64_t excerpt_bytes = std::min(size, kExcerptBytes);
  for (uint64_t index = 0; index < kExcerptCount; ++index) {
    const uint64_t distance = ExcerptStart(size, excerpt_bytes, index, kExcerptCount);
    excerpts.push_back({code.start + distance, file.Read(code.file_offset + distance, excerpt_bytes)});
  }
  return excerpts;
}

MemoryMatch CompareExcerpts(const std::vector<CodeExcerpt>& excerpts, const ByteSource& memory) {
  MemoryMatch match = MemoryMatch::kUnreadable;
  for (const CodeExcerpt& excerpt : excerpts) {
    const std::string bytes = memory.Read(excerpt.address, excerpt.bytes.size());
    if (bytes.empty()) continue;
    if (bytes != excerpt.bytes) return MemoryMatch::kChanged;
    match = MemoryMatch::kSame;
  }
  return match;
}

}  // namespace xprof
