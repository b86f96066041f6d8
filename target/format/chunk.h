// Chunks: checksummed runs of records, the same on the link and on disk (docs/result-format.md).
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "target/base/bytes.h"

namespace xprof {

constexpr uint32_t kChunkMagic = 0x4b435058;  // "XPCK"
// It rises when a reader that skipped what is new would show wrong values. Version 2 brought slices.
constexpr uint16_t kFormatVersion = 2;
// Bounds what a chunk can make its reader allocate, both as it is stored and when it is unpacked.
constexpr uint32_t kMaxChunkBytes = uint32_t{16} << 20;

// How a payload is stored. The agent sends its records as they are, and the host compresses them.
enum class Codec : uint16_t { kNone = 0, kZstd = 1, kZstdColumns = 2 };

struct ChunkHeader {
  uint32_t magic = kChunkMagic;
  uint16_t version = kFormatVersion;
  Codec codec = Codec::kNone;
  uint32_t sequence = 0;     // Counts the chunks of a file from zero, so that a missing one is noticed.
  uint32_t epoch = 0;        // Frame, stack and label ids mean something only inside one epoch.
  uint32_t stored_size = 0;  // Of the payload.
  uint32_t raw_size = 0;     // Of the records in it.
  uint32_t payload_crc = 0;
  uint32_t header_crc = 0;  // Of all the fields before it.
};
static_assert(sizeof(ChunkHeader) == 32, "the header is stored as it is");

// The same CRC-32 as zlib's, which the agent cannot link.
uint32_t Crc32(const void* data, size_t size);

// Fills in the stored size and the checksums, and returns the header followed by the payload.
std::string SealChunk(ChunkHeader header, const std::string& payload);

// Whether the header is undamaged, and its sizes are within the limit.
bool IsIntact(const ChunkHeader& header);

// Reads one intact chunk of any version. After a failure `in` is unspecified.
bool OpenChunk(ByteReader& in, ChunkHeader& header, ByteReader& payload);

}  // namespace xprof
