#include "host/result/result_dir.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "host/base/escape.h"
#include "host/result/archive.h"
#include "target/base/byte_source.h"
#include "target/format/chunk.h"

namespace xprof {
namespace {

constexpr const char* kManifestName = "result.json";
// Empty files by which the ranks of a running job tell each other where they stand.
constexpr const char* kDoneMark = ".done-";
constexpr const char* kPartMark = ".part-";
constexpr uint64_t kMaxManifestBytes = 64 << 10;

std::vector<fs::path> Entries(const fs::path& directory) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator next(directory, error), end; !error && next != end; next.increment(error)) {
    entries.push_back(next->path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::vector<fs::path> EntriesStartingWith(const fs::path& directory, const char* prefix) {
  std::vector<fs::path> entries = Entries(directory);
  std::erase_if(entries, [&](const fs::path& path) { return !path.filename().string().starts_with(prefix); });
  return entries;
}

void Touch(const fs::path& path) {
  const UniqueFd file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
}

std::vector<RankRange> ExpectedParts(const fs::path& directory) {
  std::vector<RankRange> parts;
  for (const fs::path& mark : EntriesStartingWith(directory, kPartMark)) {
    const std::string numbers = mark.filename().string().substr(std::string_view(kPartMark).size());
    RankRange part;
    if (std::sscanf(numbers.c_str(), "%u-%u", &part.first, &part.count) == 2) parts.push_back(part);
  }
  return parts;
}

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

// One counter serves all analysis types, so whatever follows the number is ignored.
std::optional<unsigned> CounterIn(const std::string& name, const std::string& prefix) {
  unsigned number = 0;
  if (!name.starts_with(prefix)) return std::nullopt;
  const char* digits = name.data() + prefix.size();
  const auto parsed = std::from_chars(digits, name.data() + name.size(), number);
  return parsed.ec == std::errc() ? std::optional(number) : std::nullopt;
}

fs::path Expand(std::string pattern, const std::string& analysis_code) {
  for (size_t at = 0; (at = pattern.find("{at}")) != std::string::npos;)
    pattern.replace(at, 4, analysis_code);
  fs::path path = fs::absolute(pattern).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  std::string name = path.filename();
  const size_t start = name.find("@@@");
  if (start == std::string::npos) return path;
  const size_t width = std::min(name.find_first_not_of('@', start), name.size()) - start;
  uint64_t next = 0;
  for (const fs::path& entry : Entries(path.parent_path())) {
    const std::optional<unsigned> used = CounterIn(entry.filename(), name.substr(0, start));
    std::error_code ignored;
    const bool counts =
        used && (fs::is_directory(entry, ignored) || entry.filename().string().size() == name.size());
    if (counts) next = std::max(next, uint64_t{*used} + 1);
  }
  return path.replace_filename(name.replace(start, width, fmt::format("{:0{}}", next, width)));
}

bool IsUnused(const fs::path& path) {
  std::error_code ignored;
  return !Exists(path) || (fs::is_directory(path, ignored) && fs::is_empty(path, ignored));
}

Error AlreadyUsed(const fs::path& path) {
  return UsageError(fmt::format("the result directory {} already holds something", path.string()),
                    "name another with -r, or put @@@ in the name to number the results");
}

fs::path LatestResult(const fs::path& parent) {
  std::pair<std::optional<unsigned>, fs::path> latest;
  std::pair<fs::file_time_type, fs::path> newest{fs::file_time_type::min(), {}};
  for (const fs::path& entry : Entries(parent)) {
    std::error_code error;
    const fs::file_time_type made = fs::last_write_time(entry / kManifestName, error);
    if (error) continue;
    latest = std::max(latest, {CounterIn(entry.filename(), "r"), entry});
    newest = std::max(newest, {made, entry});
  }
  if (newest.second.empty()) {
    throw Error("there is no result in " + (parent == "." ? "the current directory" : parent.string()),
                "name one with -r DIR, or make one with 'xprof -- app'");
  }
  // The highest number wins among numbered results, since copying changes times.
  return CounterIn(newest.second.filename(), "r") ? latest.second : newest.second;
}

Manifest ReadManifest(const fs::path& directory) {
  const auto file = FileSource::Open(directory / kManifestName);
  if (!file) {
    const std::string cause = !Exists(directory) ? "it does not exist"
                              : errno == EACCES  ? ErrnoText(errno)
                                                 : "it is not an xprof result";
    throw Error(fmt::format("cannot open the result {}: {}", directory.string(), cause),
                "give -r a directory that xprof made, such as r000hs");
  }
  const auto json =
      nlohmann::json::parse(file->Read(0, std::min(file->size(), kMaxManifestBytes)), nullptr, false);
  // The streams say all that matters, so a damaged manifest does not stop a report.
  if (!json.is_object()) return {};
  if (json.contains("format") && json["format"].is_number() && json["format"] > kFormatVersion) {
    throw Error(fmt::format("the result {} has format version {}, and this xprof reads up to {}",
                            directory.string(), json["format"].dump(), kFormatVersion),
                "open it with a newer xprof");
  }
  const auto text = [&](const char* key) {
    return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
  };
  const bool has_ranks = json.contains("ranks") && json["ranks"].is_number_unsigned();
  return {text("analysis"), text("target"), text("job"), has_ranks ? json["ranks"].get<uint32_t>() : 0};
}

std::string TextOf(const Manifest& manifest) {
  const std::string job = manifest.job.empty() ? ""
                                               : fmt::format(R"(, "job": {}, "ranks": {})",
                                                             JsonString(manifest.job), manifest.rank_count);
  return fmt::format(R"({{"format": {}, "xprof": "{}", "analysis": {}, "target": {}{}}})"
                     "\n",
                     kFormatVersion, XPROF_VERSION, JsonString(manifest.analysis),
                     JsonString(manifest.target), job);
}

// The parts of one launch differ in how many ranks they expect.
bool IsOfSameJob(const fs::path& directory, const Manifest& manifest) {
  const std::string ours = TextOf(manifest);
  const std::string theirs = ReadSmallFile(directory / kManifestName, kMaxManifestBytes);
  return theirs.starts_with(ours.substr(0, ours.rfind(R"("ranks")")));
}

void ReplaceManifest(const fs::path& directory, const Manifest& manifest) {
  AtomicFile file(directory / kManifestName);
  file.Write(TextOf(manifest));
  file.Commit();
}

// The directory appears with its manifest or not at all, so no rank sees one without an owner.
bool Publish(const fs::path& path, const std::string& manifest) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  const fs::path draft = path.parent_path() / fmt::format(".xprof-{}-{}", getpid(), NowNs(CLOCK_REALTIME));
  if (!fs::create_directory(draft, error)) throw CannotWrite(path, error.value());
  UniqueFd file(open((draft / kManifestName).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (file && WriteAll(file.get(), manifest) && close(file.Release()) == 0 &&
      rename(draft.c_str(), path.c_str()) == 0)
    return true;
  const int cause = errno;
  fs::remove_all(draft, error);
  if (cause != ENOTEMPTY && cause != EEXIST && cause != ENOTDIR) throw CannotWrite(path, cause);
  return false;
}

}  // namespace

void ResultDir::CheckUnused(const std::string& pattern, const std::string& analysis_code) {
  const fs::path path = Expand(pattern, analysis_code);
  if (!IsUnused(path) && pattern.find("@@@") == std::string::npos) throw AlreadyUsed(path);
}

ResultDir ResultDir::Create(const std::string& pattern, const std::string& analysis_code,
                            const Manifest& manifest) {
  const std::string text = TextOf(manifest);
  for (fs::path previous;;) {
    ResultDir result;
    result.path_ = Expand(pattern, analysis_code);
    result.manifest_ = manifest;
    if (result.path_ == std::exchange(previous, result.path_)) throw AlreadyUsed(result.path_);
    if (!IsUnused(result.path_)) continue;
    for (fs::path part = result.path_; !Exists(part); part = part.parent_path())
      result.made_directories_.push_back(part);
    std::error_code error;
    fs::create_directories(result.path_, error);
    if (error) throw CannotWrite(result.path_, error.value());
    // Of several runs that start together, only one creates the manifest.
    const UniqueFd file(
        open((result.path_ / kManifestName).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file && errno == EEXIST) continue;
    if (file && WriteAll(file.get(), text)) return result;
    const int cause = errno;
    result.Discard();
    throw CannotWrite(result.path_, cause);
  }
}

ResultDir ResultDir::CreateOrJoin(const std::string& pattern, const std::string& analysis_code,
                                  const Manifest& manifest, unsigned rank) {
  const bool has_counter = pattern.find("@@@") != std::string::npos;
  for (fs::path previous;;) {
    // The name first and then the search: whoever made a result before the search did so under this name or
    // an earlier one.
    const fs::path path = Expand(pattern, analysis_code);
    for (const fs::path& entry : has_counter ? Entries(path.parent_path()) : std::vector{path}) {
      const bool is_ours = !entry.filename().string().starts_with(".xprof-") && IsOfSameJob(entry, manifest);
      if (is_ours && !Exists(Open(entry).StreamPath(rank))) return Open(entry);
    }
    if (path == std::exchange(previous, path)) throw AlreadyUsed(path);
    if (Publish(path, TextOf(manifest))) return Open(path);
  }
}

void ResultDir::ExpectRanks(RankRange part) const {
  Touch(path_ / fmt::format("{}{}-{}", kPartMark, part.first, part.count));
}

// A rank that does not know of the parts, or whose part has finished, shows only by its stream.
uint32_t ResultDir::CountRanksOfParts(const std::vector<RankRange>& parts) const {
  std::set<unsigned> others;
  for (const fs::path& stream : StreamPaths()) {
    const std::optional<unsigned> rank = CounterIn(stream.filename(), "stream-");
    const auto holds_it = [&](RankRange part) {
      return *rank >= part.first && *rank - part.first < part.count;
    };
    if (rank && std::ranges::none_of(parts, holds_it)) others.insert(*rank);
  }
  auto count = static_cast<uint32_t>(others.size());
  for (const RankRange part : parts) count += part.count;
  return count;
}

bool ResultDir::FinishRank(unsigned rank) {
  if (manifest_.rank_count == 0) return false;
  Touch(path_ / fmt::format("{}{}", kDoneMark, rank));
  const std::vector<fs::path> marks = EntriesStartingWith(path_, kDoneMark);
  const std::vector<RankRange> parts = ExpectedParts(path_);
  if (!parts.empty()) manifest_.rank_count = CountRanksOfParts(parts);
  // The ranks of a part that began after the others were finalized have nobody else to wait for.
  const bool began_late = !parts.empty() && Exists(SymbolsPath());
  const size_t finalized = began_late ? ReadManifest(path_).rank_count : 0;
  if (marks.empty() || marks.size() + finalized < manifest_.rank_count) return false;
  if (unlink(marks[0].c_str()) != 0) return false;
  if (!parts.empty()) ReplaceManifest(path_, manifest_);
  for (const fs::path& path : marks) unlink(path.c_str());
  for (const fs::path& path : EntriesStartingWith(path_, kPartMark)) unlink(path.c_str());
  return true;
}

ResultDir ResultDir::Open(const fs::path& path) {
  ResultDir result;
  result.path_ = fs::absolute(path).lexically_normal();
  if (result.path_.filename() == kManifestName || !result.path_.has_filename())
    result.path_ = result.path_.parent_path();
  if (std::error_code ignored; fs::is_regular_file(result.path_, ignored)) {
    result.unpacked_ =
        std::make_shared<TemporaryDirectory>(std::vector<fs::path>{Environment("TMPDIR"), "/tmp", "."});
    UnpackArchive(result.path_, result.unpacked_->path());
    result.path_ = result.unpacked_->path();
  }
  result.manifest_ = ReadManifest(result.path_);
  if (!result.manifest_.job.empty()) {
    const std::vector<RankRange> parts = ExpectedParts(result.path_);
    if (!parts.empty()) result.manifest_.rank_count = result.CountRanksOfParts(parts);
  }
  return result;
}

ResultDir ResultDir::OpenLatest(const fs::path& parent) { return Open(LatestResult(parent)); }

bool ResultDir::IsPartOfResult(const fs::path& file) {
  return (file.extension() == ".xps" || file.filename() == kManifestName) &&
         Exists(file.parent_path() / kManifestName);
}

fs::path ResultDir::StreamPath(unsigned member, unsigned run) const {
  return path_ /
         (run == 0 ? fmt::format("stream-{}.xps", member) : fmt::format("stream-{}r{}.xps", member, run));
}

std::vector<fs::path> ResultDir::StreamPaths() const {
  std::vector<fs::path> paths = Entries(path_);
  std::erase_if(paths, [](const fs::path& path) {
    return !path.filename().string().starts_with("stream-") || path.extension() != ".xps";
  });
  return paths;
}

fs::path ResultDir::ManifestPath() const { return path_ / kManifestName; }

uint64_t ResultDir::SizeBytes() const {
  std::vector<fs::path> paths = StreamPaths();
  paths.insert(paths.end(), {SymbolsPath(), path_ / kManifestName});
  uint64_t total = 0;
  for (const fs::path& path : paths) {
    std::error_code error;
    const uint64_t size = fs::file_size(path, error);
    if (!error) total += size;
  }
  return total;
}

void ResultDir::Discard() const {
  for (const fs::path& path : StreamPaths()) unlink(path.c_str());
  unlink((path_ / kManifestName).c_str());
  for (const fs::path& path : EntriesStartingWith(path_, kPartMark)) unlink(path.c_str());
  if (!manifest_.job.empty()) rmdir(path_.c_str());
  for (const fs::path& directory : made_directories_) rmdir(directory.c_str());
}

}  // namespace xprof
