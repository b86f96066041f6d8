#include "target/elf/identity.h"

#include <cstdint>

#include "target/base/content_hash.h"
#include "target/elf/elf_layout.h"

namespace xprof {
namespace {

constexpr uint64_t kMaxHashedBytes = uint64_t{256} << 20;

// The excerpts are evenly spaced, and include the first and the last bytes.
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

std::string IdentityOf(const ByteSource& file) {
  // The class is fixed here, so that supporting a 32-bit instruction set changes no stored identity.
  const ElfLayout layout = ReadElfLayout(file);
  if (layout.format.elf_class() == ELFCLASS64 && !layout.build_id.empty()) return layout.build_id;
  return file.size() <= kMaxHashedBytes ? "h" + ContentHash(file) : "hh" + HashOfExcerpts(file);
}

}  // namespace xprof
