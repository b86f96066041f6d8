// Files of chunks. The host compresses each chunk on its own, so any intact one can be read.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "host/base/error.h"
#include "target/base/byte_source.h"
#include "target/format/chunk.h"

namespace xprof {

// The sealed chunk, in the codec `best` or else in a simpler one that suits the payload. Only the records of
// a stream gain from columns.
std::string CompressChunk(ChunkHeader header, ByteReader payload, Codec best = Codec::kZstdColumns);

// For a sealed and uncompressed chunk that this process has written itself.
std::string CompressChunk(const std::string& sealed);

struct ChunkDamage {
  uint64_t skipped_bytes = 0;
  uint64_t missing_chunks = 0;  // By the gaps in their sequence numbers.

  bool any() const { return skipped_bytes > 0 || missing_chunks > 0; }
};

// The records last until it returns.
using TakeChunk = std::function<void(const ChunkHeader& header, ByteReader records)>;

// Calls `take` for each intact chunk, in order, and searches past damage. Throws NewerFormat.
ChunkDamage ReadChunks(const ByteSource& file, const TakeChunk& take);

// The error for a result, named by `what`, whose version is past kFormatVersion.
Error NewerFormat(const std::string& what, const std::string& version);

}  // namespace xprof
