#include "host/result/merge_results.h"

#include <algorithm>
#include <cerrno>
#include <map>
#include <optional>
#include <utility>

#include "host/result/chunk_file.h"
#include "target/base/byte_source.h"
#include "target/format/records.h"

namespace xprof {
namespace {

// Where one stream of the merged result comes from.
struct MergedStream {
  StreamNumber number;
  fs::path source;
  std::string warning;  // Without a source, the stream holds just this, and so counts as cut short.
};

// Numbers the streams of the inputs anew, and says in the manifest whose they are.
class MergeLayout {
 public:
  explicit MergeLayout(const std::vector<MergeInput>& inputs) {
    for (const MergeInput& input : inputs) AddInput(input);

    const Origin& first = manifest_.origins.front();
    manifest_.analysis = first.analysis;
    manifest_.target = first.target;
    for (const Origin& origin : manifest_.origins) {
      if (origin.analysis != first.analysis) manifest_.analysis = kMergedAnalysis;
      if (origin.target != first.target) manifest_.target.clear();
    }
  }

  const Manifest& manifest() const { return manifest_; }
  const std::vector<MergedStream>& streams() const { return streams_; }

 private:
  // An input that is itself merged hands on its own origins.
  void AddInput(const MergeInput& input) {
    const Manifest& own = input.result.manifest();
    std::vector<Origin> origins = own.origins;
    if (origins.empty())
      origins.push_back({.name = input.name, .analysis = own.analysis, .target = own.target});

    std::vector<std::vector<fs::path>> paths_of_origins(origins.size());
    for (const fs::path& path : input.result.StreamPaths()) {
      paths_of_origins[input.result.OriginOfStream(path)].push_back(path);
    }
    for (size_t index = 0; index < origins.size(); ++index) {
      origins[index].member_count = 0;
      manifest_.origins.push_back(origins[index]);
      AddStreams(paths_of_origins[index]);
    }
    if (!input.missing_streams.empty()) {
      streams_.push_back({.number = {.member = AddMember()}, .warning = input.missing_streams});
    }
  }

  // The runs of one member stay together.
  void AddStreams(const std::vector<fs::path>& paths) {
    std::map<unsigned, unsigned> new_members;
    for (const fs::path& path : paths) {
      const std::optional<StreamNumber> old = ResultDir::NumberOfStream(path);
      if (!old) {
        streams_.push_back({.number = {.member = AddMember()}, .source = path});
        continue;
      }
      const auto [entry, is_new] = new_members.try_emplace(old->member);
      if (is_new) entry->second = AddMember();
      streams_.push_back({.number = {.member = entry->second, .run = old->run}, .source = path});
    }
  }

  // It belongs to the last origin. Returns its number.
  unsigned AddMember() {
    ++manifest_.origins.back().member_count;
    return member_count_++;
  }

  Manifest manifest_;
  std::vector<MergedStream> streams_;
  unsigned member_count_ = 0;
};

// A copy and not a link, so that nothing done to one result can reach the other.
void CopyStream(const fs::path& source, AtomicFile& copy) {
  constexpr uint64_t kBlockBytes = 1 << 20;
  const auto cannot_read = [&] {
    return Error("cannot read " + source.string() + ": " + ErrnoText(errno), "check the file's permissions");
  };

  const auto file = FileSource::Open(source);
  if (!file) throw cannot_read();
  for (uint64_t offset = 0; offset < file->size(); offset += kBlockBytes) {
    const std::string block = file->Read(offset, std::min(kBlockBytes, file->size() - offset));
    if (block.empty()) throw cannot_read();
    copy.Write(block);
  }
}

void WriteMergedStream(const MergedStream& stream, const ResultDir& result) {
  AtomicFile file(result.StreamPath(stream.number.member, stream.number.run));
  if (stream.source.empty()) {
    const std::string record =
        EncodeRecord(NoteRecord{.severity = Severity::kWarning, .text = stream.warning});
    file.Write(CompressChunk(ChunkHeader(), ByteReader(record)));
  } else {
    CopyStream(stream.source, file);
  }
  file.Commit();
}

}  // namespace

ResultDir MergeResults(const std::vector<MergeInput>& inputs, const SymbolsByIdentity& symbols,
                       const std::string& pattern) {
  const MergeLayout layout(inputs);
  return ResultDir::CreateWhole(pattern, kMergeCode, layout.manifest(), [&](const ResultDir& draft) {
    for (const MergedStream& stream : layout.streams()) WriteMergedStream(stream, draft);
    WriteSymbols(draft.SymbolsPath(), symbols);
  });
}

}  // namespace xprof
