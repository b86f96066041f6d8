#include "host/result/chunk_file.h"

#include <fmt/format.h>
#include <zstd.h>

#include <algorithm>

#include <span>
#include "host/base/error.h"
#include "host/base/handle.h"
#include "host/result/chunk_columns.h"
#include "target/base/text.h"
#include "target/format/fields.h"

namespace xprof {
namespace {

// Keeps what a file can make a reader allocate in proportion to its size.
constexpr uint64_t kMaxExpansion = 100;
constexpr int kColumnsLevel = 5;
constexpr int kPlainLevel = 2;

bool Decompress(const ChunkHeader& header, ByteReader& payload, std::string& buffer) {
  if (header.codec == Codec::kNone) return true;
  if (header.codec > Codec::kZstdColumns || header.raw_size > kMaxExpansion * header.stored_size)
    return false;
  thread_local const Handle<ZSTD_DCtx, ZSTD_freeDCtx> context(ZSTD_createDCtx());
  thread_local std::string joined;
  std::string& unpacked = header.codec == Codec::kZstd ? buffer : joined;
  unpacked.resize(header.raw_size);
  const size_t size = ZSTD_decompressDCtx(context.get(), unpacked.data(), unpacked.size(), payload.position(),
                                          payload.remaining());
  if (ZSTD_isError(size) != 0) return false;
  ByteReader in(unpacked.data(), size);
  std::array<ByteReader, kColumnCount> columns;
  for (ByteReader& column : header.codec == Codec::kZstd ? std::span<ByteReader>() : columns)
    column = in.Take(in.Varint());
  const bool is_whole = header.codec == Codec::kZstd
                            ? size == header.raw_size
                            : in.ok() && JoinColumns(columns, header.raw_size, buffer);
  payload = ByteReader(buffer);
  return is_whole;
}

// One frame, in which each part starts a block, and so gets a code of its own.
std::string Compress(const std::vector<std::string>& parts, int level) {
  constexpr size_t kLeastBlockBytes = 48;
  thread_local const Handle<ZSTD_CCtx, ZSTD_freeCCtx> context(ZSTD_createCCtx());
  const std::string whole = Join(parts, "");
  std::string packed(ZSTD_compressBound(whole.size()) + 32 * parts.size(), '\0');
  ZSTD_CCtx_reset(context.get(), ZSTD_reset_session_only);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setPledgedSrcSize(context.get(), whole.size());
  ZSTD_outBuffer out{packed.data(), packed.size(), 0};
  ZSTD_inBuffer in{whole.data(), 0, 0};
  for (const std::string& part : parts) {
    in.size += part.size();
    const bool is_last = &part == &parts.back();
    if ((is_last || in.size - in.pos >= kLeastBlockBytes) &&
        ZSTD_compressStream2(context.get(), &out, &in, is_last ? ZSTD_e_end : ZSTD_e_flush) != 0)
      return {};
  }
  packed.resize(out.pos);
  return packed;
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

std::string CompressChunk(ChunkHeader header, ByteReader payload, Codec best) {
  const std::string raw = payload.Rest();
  header.raw_size = static_cast<uint32_t>(raw.size());
  if (best == Codec::kZstdColumns) {
    std::vector<std::string> columns;
    for (const std::string& column : SplitIntoColumns(ByteReader(raw)))
      FieldWriter(columns.emplace_back()).Put(column);
    const std::string packed = Compress(columns, kColumnsLevel);
    header.codec = best;
    header.stored_size = static_cast<uint32_t>(packed.size());
    // Columns cannot hold every record, and a target may send any. So what is stored has been read back.
    ByteReader check(packed);
    std::string restored;
    if (packed.size() < raw.size() && Decompress(header, check, restored) && restored == raw)
      return SealChunk(header, packed);
  }
  const std::string packed = Compress({raw}, kPlainLevel);
  const bool is_useful = packed.size() < raw.size() && raw.size() <= kMaxExpansion * packed.size();
  header.codec = is_useful ? Codec::kZstd : Codec::kNone;
  return SealChunk(header, is_useful ? packed : raw);
}

std::string CompressChunk(const std::string& sealed) {
  ByteReader in(sealed);
  ChunkHeader header;
  ByteReader payload;
  return OpenChunk(in, header, payload) ? CompressChunk(header, payload) : "";
}

ChunkDamage ReadChunks(const ByteSource& file, const TakeChunk& take) {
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
