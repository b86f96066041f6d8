#include "target/format/chunk.h"

#include <array>

namespace xprof {
namespace {

// Table k advances the remainder over a byte followed by k zero bytes, so eight bytes take one step.
using CrcTables = std::array<std::array<uint32_t, 256>, 8>;

CrcTables MakeCrcTables() {
  constexpr uint32_t kPolynomial = 0xedb88320;  // zlib's
  CrcTables tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? kPolynomial : 0);
      table[byte] = crc;
    }
  }
  return tables;
}

uint32_t HeaderCrc(const ChunkHeader& header) { return Crc32(&header, offsetof(ChunkHeader, header_crc)); }

}  // namespace

uint32_t Crc32(const void* data, size_t size) {
  static const CrcTables tables = MakeCrcTables();
  ByteReader in(data, size);
  uint32_t crc = ~uint32_t{0};
  while (in.remaining() >= 8) {
    const uint64_t word = in.Fixed<uint64_t>() ^ crc;
    crc = 0;
    for (size_t i = 0; i < 8; ++i) crc ^= tables[7 - i][(word >> (8 * i)) & 0xff];
  }
  while (!in.empty()) crc = (crc >> 8) ^ tables[0][(crc ^ in.Fixed<uint8_t>()) & 0xff];
  return ~crc;
}

std::string SealChunk(ChunkHeader header, const std::string& payload) {
  header.stored_size = static_cast<uint32_t>(payload.size());
  if (header.codec == Codec::kNone) header.raw_size = header.stored_size;
  header.payload_crc = Crc32(payload.data(), payload.size());
  header.header_crc = HeaderCrc(header);
  std::string chunk;
  AppendFixed(chunk, header);
  return chunk + payload;
}

bool IsIntact(const ChunkHeader& header) {
  return header.magic == kChunkMagic && header.header_crc == HeaderCrc(header) &&
         header.stored_size <= kMaxChunkBytes && header.raw_size <= kMaxChunkBytes;
}

bool OpenChunk(ByteReader& in, ChunkHeader& header, ByteReader& payload) {
  header = in.Fixed<ChunkHeader>();
  if (!in.ok() || !IsIntact(header)) return false;
  payload = in.Take(header.stored_size);
  return in.ok() && Crc32(payload.position(), payload.remaining()) == header.payload_crc;
}

}  // namespace xprof
