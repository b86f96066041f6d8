// Files of chunks. The host compresses each chunk on its own, so any intact one can be read.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "target/protocol/byte_source.h"
#include "target/protocol/chunk.h"

namespace xprof {

std::string CompressChunk(ChunkHeader header, ByteReader payload);

struct ChunkDamage {
  uint64_t skipped_bytes = 0;
  uint64_t missing_chunks = 0;
  bool any() const { return skipped_bytes > 0 || missing_chunks > 0; }
};

// Calls `take` for each intact chunk, in order, and searches past damage. Throws for a newer format.
ChunkDamage ReadChunks(const ByteSource& file,
                       const std::function<void(const ChunkHeader&, ByteReader)>& take);

}  // namespace xprof
