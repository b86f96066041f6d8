// How the ranks of an MPI job share one result. Each runs its own xprof, and they have only the file system
// in common. So they tell each other where they stand by empty files, called marks, which the last one
// removes.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <optional>
#include <set>
#include <string_view>

#include "host/result/result_dir.h"

namespace xprof {
namespace {

constexpr std::string_view kDoneMarkPrefix = ".done-";  // Then the rank.
constexpr std::string_view kPartMarkPrefix = ".part-";  // Then FIRST-COUNT, of the part's ranks.
constexpr std::string_view kDraftPrefix = ".xprof-";

void MakeMark(const fs::path& path) {
  const UniqueFd file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, kNewFileMode));
}

std::vector<RankRange> ReadPartMarks(const fs::path& directory) {
  std::vector<RankRange> parts;
  for (const fs::path& mark : ListDirectory(directory, kPartMarkPrefix)) {
    const std::string numbers = mark.filename().string().substr(kPartMarkPrefix.size());
    RankRange part;
    if (std::sscanf(numbers.c_str(), "%u-%u", &part.first, &part.count) == 2) parts.push_back(part);
  }
  return parts;
}

// False, with errno set, on failure.
bool WriteNewFile(const fs::path& path, const std::string& text) {
  UniqueFd file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, kNewFileMode));
  if (!file || !WriteAll(file.get(), text)) return false;
  return close(file.Release()) == 0;
}

// The directory appears with its manifest or not at all, so no rank sees one without knowing whose it is.
// False if something else has taken the name.
bool PublishDirectory(const fs::path& path, const Manifest& manifest) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  const fs::path draft =
      path.parent_path() / fmt::format("{}{}-{}", kDraftPrefix, getpid(), NowNs(CLOCK_REALTIME));
  if (!fs::create_directory(draft, error)) throw CannotWrite(path, error.value());
  const bool is_written = WriteNewFile(draft / kManifestName, EncodeManifest(manifest));
  if (is_written && rename(draft.c_str(), path.c_str()) == 0) return true;

  const int cause = errno;
  fs::remove_all(draft, error);
  const bool is_taken = cause == ENOTEMPTY || cause == EEXIST || cause == ENOTDIR;
  if (!is_taken) throw CannotWrite(path, cause);
  return false;
}

// A result that has the rank's stream already is of an earlier run within the same job.
std::optional<ResultDir> FindResultToJoin(const std::vector<fs::path>& candidates, const Manifest& manifest,
                                          unsigned rank) {
  for (const fs::path& candidate : candidates) {
    const bool is_draft = candidate.filename().string().starts_with(kDraftPrefix);
    if (is_draft || !IsResultOfSameJob(candidate, manifest)) continue;
    ResultDir result = ResultDir::Open(candidate);
    if (!PathExists(result.StreamPath(rank))) return result;
  }
  return std::nullopt;
}

}  // namespace

ResultDir ResultDir::CreateOrJoin(const std::string& pattern, const std::string& analysis_code,
                                  const Manifest& manifest, unsigned rank) {
  fs::path last_tried;
  while (true) {
    // The name is chosen before the search. A rank whose result the search misses has then made it under this
    // very name, so that publishing fails and the next search finds it.
    const fs::path path = ExpandResultPattern(pattern, analysis_code);
    const std::vector<fs::path> candidates =
        HasCounter(pattern) ? ListDirectory(path.parent_path()) : std::vector{path};
    const std::optional<ResultDir> existing = FindResultToJoin(candidates, manifest, rank);
    if (existing) return *existing;

    if (path == last_tried) throw AlreadyUsed(path);
    last_tried = path;
    if (PublishDirectory(path, manifest)) return Open(path);
  }
}

void ResultDir::ExpectRanks(RankRange part) const {
  MakeMark(path_ / fmt::format("{}{}-{}", kPartMarkPrefix, part.first, part.count));
}

bool ResultDir::CountRanksOfParts() {
  const std::vector<RankRange> parts = ReadPartMarks(path_);
  if (parts.empty()) return false;

  // A rank that does not know of the parts, or whose part has finished, shows only by its stream.
  std::set<unsigned> other_ranks;
  for (const fs::path& stream : StreamPaths()) {
    const std::optional<unsigned> rank = NumberAfter(kStreamPrefix, stream.filename());
    if (!rank) continue;
    const auto has_rank = [&](RankRange part) {
      return *rank >= part.first && *rank - part.first < part.count;
    };
    if (std::ranges::none_of(parts, has_rank)) other_ranks.insert(*rank);
  }

  manifest_.rank_count = static_cast<uint32_t>(other_ranks.size());
  for (const RankRange part : parts) manifest_.rank_count += part.count;
  return true;
}

bool ResultDir::FinishRank(unsigned rank) {
  if (manifest_.rank_count == 0) return false;
  MakeMark(path_ / fmt::format("{}{}", kDoneMarkPrefix, rank));
  const std::vector<fs::path> done_marks = ListDirectory(path_, kDoneMarkPrefix);
  const bool has_parts = CountRanksOfParts();

  // The ranks of a part that began after the others were finalized have nobody else to wait for.
  const bool began_late = has_parts && PathExists(SymbolsPath());
  const size_t finalized_count = began_late ? ReadManifest(path_).rank_count : 0;
  if (done_marks.empty() || done_marks.size() + finalized_count < manifest_.rank_count) return false;

  // Several ranks may get this far together, but only one can remove the first mark.
  if (unlink(done_marks.front().c_str()) != 0) return false;
  if (has_parts) {
    AtomicFile file(ManifestPath());
    file.Write(EncodeManifest(manifest_));
    file.Commit();
  }
  for (const fs::path& mark : done_marks) unlink(mark.c_str());
  RemovePartMarks();
  return true;
}

void ResultDir::RemovePartMarks() const {
  for (const fs::path& mark : ListDirectory(path_, kPartMarkPrefix)) unlink(mark.c_str());
}

}  // namespace xprof
