#include "host/result/image_symbols.h"

#include <algorithm>
#include <utility>

#include "host/base/parallel.h"
#include "host/result/chunk_file.h"
#include "target/base/text.h"
#include "target/format/records.h"

namespace xprof {
namespace {

constexpr size_t kChunkBytes = size_t{512} << 10;
constexpr size_t kMaxInlineDepth = 1024;

// Opens an image's records, and says how many follow.
struct SymbolsHeader {
  static constexpr uint32_t kType = 32;
  std::string identity;
  std::string architecture;
  std::string problem;
  uint64_t record_count = 0;
  bool is_kernel_code = false;
  std::string debug_problem;
  bool is_beyond_debug_files = false;
  XPROF_FIELDS(identity, architecture, problem, record_count, is_kernel_code, debug_problem,
               is_beyond_debug_files)
};

uint64_t RecordCount(const ImageSymbols& image) {
  return image.files.size() + image.functions.size() + image.locations.size() + image.code.size();
}

bool IsConsistent(const ImageSymbols& image) {
  using std::ranges::all_of;
  const auto has_file = [&](const auto& item) { return item.file < image.files.size(); };
  const auto is_site = [&](const SourceSite& site) {
    return has_file(site) && site.function < image.functions.size();
  };
  const auto is_call = [&](const FoldedCall& call) {
    return call.folded < image.functions.size() && call.meant < image.functions.size();
  };
  const auto is_location = [&](const CodeLocation& location) {
    return !location.sites.empty() && location.sites.size() <= kMaxInlineDepth &&
           all_of(location.sites, is_site) && all_of(location.calls, is_call);
  };
  return all_of(image.functions, has_file) && all_of(image.locations, is_location) &&
         all_of(image.code, [&](const CodeBlock& block) { return all_of(block.lines, has_file); }) &&
         std::ranges::is_sorted(image.locations, {}, &CodeLocation::offset);
}

template <typename Record>
void Collect(const RecordView& view, std::vector<Record>& records) {
  if (Record record; view.As(record)) records.push_back(std::move(record));
}

}  // namespace

LineRow CodeBlock::LineAt(uint64_t link_address) const {
  const auto next = std::ranges::upper_bound(lines, link_address - address, {}, &LineRow::distance);
  return next == lines.begin() ? LineRow() : next[-1];
}

const CodeLocation* ImageSymbols::LocationAt(uint64_t offset) const {
  const auto found = std::ranges::lower_bound(locations, offset, {}, &CodeLocation::offset);
  return found != locations.end() && found->offset == offset ? &*found : nullptr;
}

std::string EncodeSymbols(const SymbolsByIdentity& symbols) {
  std::vector<std::string> chunks;
  std::string payload;
  const auto flush = [&] { chunks.push_back(std::exchange(payload, {})); };
  const auto write_all = [&](const auto& records) {
    for (const auto& record : records) {
      AppendRecord(payload, record);
      if (payload.size() >= kChunkBytes) flush();
    }
  };
  for (const auto& [identity, image] : symbols) {
    AppendRecord(payload,
                 SymbolsHeader{identity, image.architecture, image.problem, RecordCount(image),
                               image.is_kernel_code, image.debug_problem, image.is_beyond_debug_files});
    write_all(image.files);
    write_all(image.functions);
    write_all(image.locations);
    write_all(image.code);
  }
  AppendRecord(payload, EndRecord{});
  flush();
  ParallelFor(chunks.size(), [&](size_t index) {
    ChunkHeader header;
    header.sequence = static_cast<uint32_t>(index);
    chunks[index] = CompressChunk(header, ByteReader(chunks[index]), Codec::kZstd);
  });
  return Join(chunks, "");
}

void WriteSymbols(const fs::path& path, const SymbolsByIdentity& symbols) {
  AtomicFile file(path);
  file.Write(EncodeSymbols(symbols));
  file.Commit();
}

SymbolsByIdentity ReadSymbols(const fs::path& path, bool& is_damaged) {
  SymbolsByIdentity symbols;
  const auto file = FileSource::Open(path);
  is_damaged = false;
  if (!file) return symbols;
  ImageSymbols image;
  uint64_t expected = 0;
  bool has_end = false;
  const auto close_image = [&] {
    if (!image.identity.empty() && RecordCount(image) == expected && IsConsistent(image)) {
      symbols.emplace(std::string(image.identity), std::move(image));
    } else if (!image.identity.empty()) {
      is_damaged = true;
    }
    image = {};
  };
  uint32_t next_sequence = 0;
  const ChunkDamage damage = ReadChunks(*file, [&](const ChunkHeader& chunk, ByteReader payload) {
    if (std::exchange(next_sequence, chunk.sequence + 1) != chunk.sequence) close_image();
    for (RecordView view; NextRecord(payload, view);) {
      if (SymbolsHeader header; view.As(header)) {
        close_image();
        image = {header.identity, header.architecture, header.problem};
        image.is_kernel_code = header.is_kernel_code;
        image.debug_problem = header.debug_problem;
        image.is_beyond_debug_files = header.is_beyond_debug_files;
        expected = header.record_count;
      }
      has_end |= view.type == EndRecord::kType;
      Collect(view, image.files);
      Collect(view, image.functions);
      Collect(view, image.locations);
      Collect(view, image.code);
    }
  });
  close_image();
  is_damaged |= damage.any() || !has_end;
  return symbols;
}

}  // namespace xprof
