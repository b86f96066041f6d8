#include "target/format/chunk.h"

#include <array>
#include <climits>

namespace xprof {
namespace {

// The CRC is computed by "slicing-by-8". Table k advances the remainder over a byte that is followed by k
// zero bytes, so eight bytes take one step.
constexpr size_t kCrcStepBytes = sizeof(uint64_t);
using CrcTables = std::array<std::array<uint32_t, 256>, kCrcStepBytes>;

uint32_t AdvanceOneByte(uint32_t remainder) {
  constexpr uint32_t kReflectedPolynomial = 0xedb88320;
  for (int bit = 0; bit < CHAR_BIT; ++bit) {
    const bool carries = (remainder & 1) != 0;
    remainder >>= 1;
    if (carries) remainder ^= kReflectedPolynomial;
  }
  return remainder;
}

CrcTables MakeCrcTables() {
  CrcTables tables{};
  for (uint32_t byte = 0; byte <= UINT8_MAX; ++byte) {
    uint32_t remainder = byte;
    for (auto& table : tables) {
      remainder = AdvanceOneByte(remainder);
      table[byte] = remainder;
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

  while (in.remaining() >= kCrcStepBytes) {
    const uint64_t word = in.Fixed<uint64_t>() ^ crc;
    crc = 0;
    for (size_t index = 0; index < kCrcStepBytes; ++index) {
      const auto byte = static_cast<uint8_t>(word >> (CHAR_BIT * index));
      crc ^= tables[kCrcStepBytes - 1 - index][byte];
    }
  }

  while (!in.empty()) {
    const auto byte = static_cast<uint8_t>(crc ^ in.Fixed<uint8_t>());
    crc = (crc >> CHAR_BIT) ^ tables[0][byte];
  }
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
