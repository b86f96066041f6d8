// Files of chunks. The host compresses each chunk on its own, so any intact one can be read.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "target/base/byte_source.h"
#include "target/format/chunk.h"

namespace xprof {

// Only the records of a stream gain from columns.
std::string CompressChunk(ChunkHeader header, ByteReader payload, Codec best = Codec::kZstdColumns);

// For a chunk as a StreamWriter gives it.
std::string CompressChunk(const std::string& sealed);

struct ChunkDamage {
  uint64_t skipped_bytes = 0;
  uint64_t missing_chunks = 0;
  bool any() const { return skipped_bytes > 0 || missing_chunks > 0; }
};

using TakeChunk = std::function<void(const ChunkHeader&, ByteReader)>;

// Calls `take` for each intact chunk, in order, and searches past damage. Throws for a newer format.
ChunkDamage ReadChunks(const ByteSource& file, const TakeChunk& take);

}  // namespace xprof
