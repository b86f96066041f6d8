#include "host/result/chunk_file.h"

#include <fmt/format.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "host/base/error.h"
#include "host/base/handle.h"
#include "host/result/chunk_columns.h"
#include "target/base/text.h"
#include "target/format/fields.h"

namespace xprof {
namespace {

// Keeps what a file can make a reader allocate in proportion to its size.
constexpr uint64_t kMaxExpansion = 100;
// Levels of zstd. Symbols, which have no columns, are compressed while the user waits for a report.
constexpr int kColumnsLevel = 5;
constexpr int kPlainLevel = 2;

// A reader of the result, which lies in `buffer`. It has failed if the frame is bad or over `max_size`.
ByteReader DecompressZstd(ByteReader frame, size_t max_size, std::string& buffer) {
  thread_local const Handle<ZSTD_DCtx, ZSTD_freeDCtx> context(ZSTD_createDCtx());
  buffer.resize(max_size);
  const size_t size =
      ZSTD_decompressDCtx(context.get(), buffer.data(), buffer.size(), frame.position(), frame.remaining());
  if (ZSTD_isError(size) == 0) return {buffer.data(), size};
  ByteReader failed;
  failed.Fail();
  return failed;
}

// The records of a chunk, which lie in `stored` or in `buffer`. Nothing if they cannot be restored.
std::optional<ByteReader> DecompressPayload(const ChunkHeader& header, ByteReader stored,
                                            std::string& buffer) {
  if (header.codec == Codec::kNone) return stored;
  if (header.raw_size > kMaxExpansion * header.stored_size) return std::nullopt;

  if (header.codec == Codec::kZstd) {
    const ByteReader records = DecompressZstd(stored, header.raw_size, buffer);
    if (!records.ok() || records.remaining() != header.raw_size) return std::nullopt;
    return records;
  }

  if (header.codec != Codec::kZstdColumns) return std::nullopt;
  thread_local std::string columns_buffer;
  ByteReader all_columns = DecompressZstd(stored, header.raw_size, columns_buffer);
  std::array<ByteReader, kColumnCount> columns;
  for (ByteReader& column : columns) column = all_columns.Take(all_columns.Varint());
  if (!all_columns.ok() || !JoinColumns(columns, header.raw_size, buffer)) return std::nullopt;
  return ByteReader(buffer);
}

// Makes one zstd frame in which each part starts a block, and so gets an entropy code of its own.
std::optional<std::string> CompressParts(const std::vector<std::string>& parts, int level) {
  constexpr size_t kLeastBlockBytes = 48;  // A smaller part would not pay for the block's header.
  constexpr size_t kRoomPerBlockBytes = 32;
  thread_local const Handle<ZSTD_CCtx, ZSTD_freeCCtx> context(ZSTD_createCCtx());
  const std::string whole = Join(parts, "");
  ZSTD_CCtx_reset(context.get(), ZSTD_reset_session_only);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setPledgedSrcSize(context.get(), whole.size());

  std::string frame(ZSTD_compressBound(whole.size()) + kRoomPerBlockBytes * parts.size(), '\0');
  ZSTD_outBuffer output{.dst = frame.data(), .size = frame.size()};
  ZSTD_inBuffer input{.src = whole.data()};
  for (const std::string& part : parts) {
    input.size += part.size();
    const bool is_last = &part == &parts.back();
    if (!is_last && input.size - input.pos < kLeastBlockBytes) continue;
    const ZSTD_EndDirective directive = is_last ? ZSTD_e_end : ZSTD_e_flush;
    if (ZSTD_compressStream2(context.get(), &output, &input, directive) != 0) return std::nullopt;
  }
  frame.resize(output.pos);
  return frame;
}

// Nothing if columns do not shrink the records, or cannot hold them.
std::optional<std::string> SealInColumns(ChunkHeader header, const std::string& records) {
  std::vector<std::string> columns;
  for (const std::string& column : SplitIntoColumns(ByteReader(records))) {
    FieldWriter(columns.emplace_back()).Put(column);
  }
  const std::optional<std::string> frame = CompressParts(columns, kColumnsLevel);
  if (!frame || frame->size() >= records.size()) return std::nullopt;
  header.codec = Codec::kZstdColumns;
  header.stored_size = static_cast<uint32_t>(frame->size());

  // A target may send any bytes, and columns hold only well-formed records. So they are read back as a check.
  std::string restored;
  if (!DecompressPayload(header, ByteReader(*frame), restored) || restored != records) return std::nullopt;
  return SealChunk(header, *frame);
}

std::string SealWithoutColumns(ChunkHeader header, const std::string& records) {
  const std::optional<std::string> frame = CompressParts({records}, kPlainLevel);
  const bool is_useful =
      frame && frame->size() < records.size() && records.size() <= kMaxExpansion * frame->size();
  header.codec = is_useful ? Codec::kZstd : Codec::kNone;
  return SealChunk(header, is_useful ? *frame : records);
}

// The end of the file if there is none.
uint64_t FindChunkMagic(const ByteSource& file, uint64_t start) {
  constexpr uint64_t kBlockBytes = 4096;
  std::string magic;
  AppendFixed(magic, kChunkMagic);
  // The blocks overlap, since the magic number may lie across the end of one.
  for (uint64_t offset = start; offset < file.size(); offset += kBlockBytes - magic.size()) {
    const std::string block = file.Read(offset, std::min(kBlockBytes, file.size() - offset));
    const size_t found = block.find(magic);
    if (found != std::string::npos) return offset + found;
  }
  return file.size();
}

// The header and the payload of the chunk at `offset`. Empty unless an intact header stands there.
std::string ReadSealedChunk(const ByteSource& file, uint64_t offset) {
  ChunkHeader header;
  if (!file.ReadAt(offset, &header, sizeof header) || !IsIntact(header)) return {};
  if (header.version > kFormatVersion) throw NewerFormat("the result", std::to_string(header.version));
  return file.Read(offset, sizeof header + header.stored_size);
}

}  // namespace

Error NewerFormat(const std::string& what, const std::string& version) {
  return {
      fmt::format("{} has format version {}, and this xprof reads up to {}", what, version, kFormatVersion),
      "open it with a newer xprof"};
}

std::string CompressChunk(ChunkHeader header, ByteReader payload, Codec best) {
  const std::string records = payload.Rest();
  header.raw_size = static_cast<uint32_t>(records.size());
  if (best == Codec::kZstdColumns) {
    std::optional<std::string> in_columns = SealInColumns(header, records);
    if (in_columns) return std::move(*in_columns);
  }
  return SealWithoutColumns(header, records);
}

std::string CompressChunk(const std::string& sealed) {
  ByteReader in(sealed);
  ChunkHeader header;
  ByteReader payload;
  if (!OpenChunk(in, header, payload)) return sealed;  // A reader will report it as damage.
  return CompressChunk(header, payload);
}

ChunkDamage ReadChunks(const ByteSource& file, const TakeChunk& take) {
  ChunkDamage damage;
  std::string buffer;
  uint32_t next_sequence = 0;
  uint64_t offset = 0;
  while (offset < file.size()) {
    const std::string sealed = ReadSealedChunk(file, offset);
    ByteReader in(sealed);
    ChunkHeader header;
    ByteReader stored;
    const bool is_intact = OpenChunk(in, header, stored);
    // A chunk that repeats would count its samples twice.
    const bool is_new = is_intact && header.sequence >= next_sequence;
    const std::optional<ByteReader> records =
        is_new ? DecompressPayload(header, stored, buffer) : std::nullopt;
    if (!records) {
      const uint64_t next_offset = FindChunkMagic(file, offset + 1);
      damage.skipped_bytes += next_offset - offset;
      offset = next_offset;
      continue;
    }

    damage.missing_chunks += header.sequence - next_sequence;
    next_sequence = header.sequence + 1;
    take(header, *records);
    offset += sealed.size();
  }
  return damage;
}

}  // namespace xprof
