#include "host/result/image_symbols.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "host/base/parallel.h"
#include "host/result/chunk_file.h"
#include "target/base/text.h"
#include "target/format/records.h"

namespace xprof {
namespace {

// Small enough to keep all cores busy compressing, and large enough to compress well.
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

// A result is not trusted, and reports follow these indexes without checking them.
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
  const auto is_block = [&](const CodeBlock& block) { return all_of(block.lines, has_file); };
  const bool is_sorted = std::ranges::is_sorted(image.locations, {}, &CodeLocation::offset);
  return is_sorted && all_of(image.functions, has_file) && all_of(image.locations, is_location) &&
         all_of(image.code, is_block);
}

// Cuts a series of records into the payloads of chunks.
class PayloadCutter {
 public:
  void AddImage(const std::string& identity, const ImageSymbols& image) {
    AppendRecord(payloads_.back(), SymbolsHeader{.identity = identity,
                                                 .architecture = image.architecture,
                                                 .problem = image.problem,
                                                 .record_count = RecordCount(image),
                                                 .is_kernel_code = image.is_kernel_code,
                                                 .debug_problem = image.debug_problem,
                                                 .is_beyond_debug_files = image.is_beyond_debug_files});
    AddEach(image.files);
    AddEach(image.functions);
    AddEach(image.locations);
    AddEach(image.code);
  }

  std::vector<std::string> Finish() {
    AppendRecord(payloads_.back(), EndRecord{});
    return std::move(payloads_);
  }

 private:
  template <typename Record>
  void AddEach(const std::vector<Record>& records) {
    for (const Record& record : records) {
      AppendRecord(payloads_.back(), record);
      if (payloads_.back().size() >= kChunkBytes) payloads_.emplace_back();
    }
  }

  std::vector<std::string> payloads_ = {""};
};

// Gathers the records of each image, and keeps the images that turn out whole.
class SymbolsReader {
 public:
  StoredSymbols Read(const ByteSource& file) {
    const ChunkDamage damage = ReadChunks(
        file, [this](const ChunkHeader& header, ByteReader records) { ReadChunk(header, records); });
    FinishImage();
    if (damage.any() || !has_end_) stored_.is_damaged = true;
    return std::move(stored_);
  }

 private:
  void ReadChunk(const ChunkHeader& chunk, ByteReader records) {
    // After a lost chunk, the records may be another image's.
    if (chunk.sequence != next_sequence_) FinishImage();
    next_sequence_ = chunk.sequence + 1;

    RecordView record;
    while (NextRecord(records, record)) {
      if (SymbolsHeader header; record.As(header)) StartImage(header);
      if (record.type == EndRecord::kType) has_end_ = true;
      AppendIfOfType(record, image_.files);
      AppendIfOfType(record, image_.functions);
      AppendIfOfType(record, image_.locations);
      AppendIfOfType(record, image_.code);
    }
  }

  template <typename Record>
  static void AppendIfOfType(const RecordView& view, std::vector<Record>& records) {
    if (Record record; view.As(record)) records.push_back(std::move(record));
  }

  void StartImage(const SymbolsHeader& header) {
    FinishImage();
    image_ = {.identity = header.identity,
              .architecture = header.architecture,
              .problem = header.problem,
              .is_kernel_code = header.is_kernel_code,
              .debug_problem = header.debug_problem,
              .is_beyond_debug_files = header.is_beyond_debug_files};
    announced_records_ = header.record_count;
  }

  void FinishImage() {
    ImageSymbols image = std::exchange(image_, {});
    const std::string identity = image.identity;
    if (identity.empty()) return;
    if (RecordCount(image) == announced_records_ && IsConsistent(image)) {
      stored_.by_identity.emplace(identity, std::move(image));
    } else {
      stored_.is_damaged = true;
    }
  }

  StoredSymbols stored_;
  ImageSymbols image_;
  uint64_t announced_records_ = 0;
  uint32_t next_sequence_ = 0;
  bool has_end_ = false;
};

}  // namespace

std::vector<std::string> OtherNamesOf(const std::string& name, const std::string& linkage_name) {
  std::vector<std::string> names = {FirstOfFoldedNames(name)};
  if (!linkage_name.empty()) names.push_back(linkage_name);
  if (!linkage_name.starts_with("_ZTS")) return names;

  // The scopes of a template's arguments stay.
  size_t start = 0;
  int depth = 0;
  for (size_t index = 0; index + 1 < name.size(); ++index) {
    if (name[index] == '<' || name[index] == '(') ++depth;
    if (name[index] == '>' || name[index] == ')') --depth;
    if (depth == 0 && name.compare(index, 2, "::") == 0) start = index + 2;
  }
  names.push_back(name.substr(start));
  return names;
}

std::string FirstOfFoldedNames(const std::string& name) {
  return name.substr(0, name.rfind(kOtherFoldedNamesMark));
}

LineRow CodeBlock::LineAt(uint64_t elf_address) const {
  const auto next = std::ranges::upper_bound(lines, elf_address - address, {}, &LineRow::distance);
  return next == lines.begin() ? LineRow() : *std::prev(next);
}

const Callee* CodeBlock::CalleeAt(uint64_t target) const {
  const auto found = std::ranges::lower_bound(callees, target, {}, &Callee::address);
  return found != callees.end() && found->address == target ? &*found : nullptr;
}

const CodeLocation* ImageSymbols::LocationAt(uint64_t offset) const {
  const auto found = std::ranges::lower_bound(locations, offset, {}, &CodeLocation::offset);
  return found != locations.end() && found->offset == offset ? &*found : nullptr;
}

std::string EncodeSymbols(const SymbolsByIdentity& symbols) {
  PayloadCutter cutter;
  for (const auto& [identity, image] : symbols) cutter.AddImage(identity, image);
  std::vector<std::string> chunks = cutter.Finish();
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

StoredSymbols ReadSymbols(const fs::path& path) {
  const auto file = FileSource::Open(path);
  return file ? SymbolsReader().Read(*file) : StoredSymbols();
}

}  // namespace xprof
