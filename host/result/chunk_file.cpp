#include "host/result/chunk_file.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>

#include "host/base/error.h"
#include "host/base/handle.h"

namespace xprof {
namespace {

// Keeps what a file can make a reader allocate in proportion to its size.
constexpr uint64_t kMaxExpansion = 100;
constexpr int kCompressionLevel = 3;

bool Decompress(const ChunkHeader& header, ByteReader& payload, std::string& buffer) {
  if (header.codec == Codec::kNone) return true;
  if (header.codec != Codec::kZstd || header.raw_size > kMaxExpansion * header.stored_size) return false;
  thread_local const Handle<ZSTD_DCtx, ZSTD_freeDCtx> context(ZSTD_createDCtx());
  buffer.resize(header.raw_size);
  const size_t size = ZSTD_decompressDCtx(context.get(), buffer.data(), buffer.size(), payload.position(),
                                          payload.remaining());
  payload = ByteReader(buffer);
  return size == buffer.size();
}

uint64_t NextMagic(const ByteSource& file, uint64_t offset) {
  constexpr uint64_t kBlockBytes = 4096;
  std::string magic;
  AppendFixed(magic, kChunkMagic);
  for (; offset < file.size(); offset += kBlockBytes - magic.size()) {
    const size_t found = file.Read(offset, std::min(kBlockBytes, file.size() - offset)).find(magic);
    if (found != std::string::npos) return offset + found;
  }
  return file.size();
}

}  // namespace

std::string CompressChunk(ChunkHeader header, ByteReader payload) {
  thread_local const Handle<ZSTD_CCtx, ZSTD_freeCCtx> context(ZSTD_createCCtx());
  std::string packed(ZSTD_compressBound(payload.remaining()), '\0');
  const size_t size = ZSTD_compressCCtx(context.get(), packed.data(), packed.size(), payload.position(),
                                        payload.remaining(), kCompressionLevel);
  const bool is_useful =
      ZSTD_isError(size) == 0 && size < payload.remaining() && payload.remaining() <= kMaxExpansion * size;
  header.codec = is_useful ? Codec::kZstd : Codec::kNone;
  header.raw_size = static_cast<uint32_t>(payload.remaining());
  return SealChunk(header, is_useful ? packed.substr(0, size) : payload.Rest());
}

ChunkDamage ReadChunks(const ByteSource& file,
                       const std::function<void(const ChunkHeader&, ByteReader)>& take) {
  ChunkDamage damage;
  std::string buffer;
  uint32_t next_sequence = 0;
  for (uint64_t offset = 0; offset < file.size();) {
    ChunkHeader header;
    const bool has_header = file.ReadAt(offset, &header, sizeof header) && IsIntact(header);
    if (has_header && header.version > kFormatVersion) {
      throw Error(fmt::format("the result has format version {}, and this xprof reads up to {}",
                              header.version, kFormatVersion),
                  "open it with a newer xprof");
    }
    const std::string chunk = has_header ? file.Read(offset, sizeof header + header.stored_size) : "";
    ByteReader in(chunk);
    ByteReader payload;
    // A chunk that repeats would count its samples twice.
    if (OpenChunk(in, header, payload) && header.sequence >= next_sequence &&
        Decompress(header, payload, buffer)) {
      damage.missing_chunks += header.sequence - next_sequence;
      next_sequence = header.sequence + 1;
      take(header, payload);
      offset += chunk.size();
    } else {
      const uint64_t resume = NextMagic(file, offset + 1);
      damage.skipped_bytes += resume - offset;
      offset = resume;
    }
  }
  return damage;
}

}  // namespace xprof
