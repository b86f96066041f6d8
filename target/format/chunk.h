// Chunks: checksummed runs of records, the same on the link and on disk.
#pragma once

#include <cstdint>
#include <string>

#include "target/base/bytes.h"

namespace xprof {

constexpr uint32_t kChunkMagic = 0x4b435058;  // "XPCK"
constexpr uint16_t kFormatVersion = 1;
constexpr uint32_t kMaxChunkBytes = uint32_t{16} << 20;

enum class Codec : uint16_t { kNone = 0, kZstd = 1, kZstdColumns = 2 };

struct ChunkHeader {
  uint32_t magic = kChunkMagic;
  uint16_t version = kFormatVersion;
  Codec codec = Codec::kNone;
  uint32_t sequence = 0;
  uint32_t epoch = 0;  // Frame, stack and label ids mean something only inside one epoch.
  uint32_t stored_size = 0;
  uint32_t raw_size = 0;
  uint32_t payload_crc = 0;
  uint32_t header_crc = 0;
};
static_assert(sizeof(ChunkHeader) == 32, "the header is stored as it is");

uint32_t Crc32(const void* data, size_t size);

// Fills in the stored size and the checksums, and returns header plus payload.
std::string SealChunk(ChunkHeader header, const std::string& payload);

bool IsIntact(const ChunkHeader& header);

// Reads one intact chunk of any version. After a failure `in` is unspecified.
bool OpenChunk(ByteReader& in, ChunkHeader& header, ByteReader& payload);

}  // namespace xprof
