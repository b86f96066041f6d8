#include "target/base/content_hash.h"

#include <algorithm>
#include <cstdint>

#include "target/base/bytes.h"

namespace xprof {

std::string ContentHash(const ByteSource& file) {
  constexpr uint64_t kBlockBytes = 256 << 10;
  constexpr size_t kWordBytes = sizeof(uint64_t);
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

  uint64_t hash = file.size();
  for (uint64_t offset = 0; offset < file.size(); offset += kBlockBytes) {
    std::string block = file.Read(offset, std::min(kBlockBytes, file.size() - offset));
    const size_t word_count = (block.size() + kWordBytes - 1) / kWordBytes;
    block.resize(word_count * kWordBytes);  // Zeros fill the last word.

    ByteReader words(block);
    while (!words.empty()) {
      hash = (hash ^ words.Fixed<uint64_t>()) * kGoldenRatio;
      hash ^= hash >> 29;
    }
  }

  std::string bytes;
  AppendFixed(bytes, hash);
  return ToHex(bytes);
}

std::string HashOfFiles(const std::vector<std::string>& paths) {
  std::string hashes;
  for (const std::string& path : paths) {
    const auto file = FileSource::Open(path);
    if (file == nullptr) return {};
    hashes += ContentHash(*file);
  }
  return ContentHash(MemorySource(hashes));
}

}  // namespace xprof
