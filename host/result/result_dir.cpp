#include "host/result/result_dir.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "host/result/archive.h"

namespace xprof {
namespace {

// Returns those that were missing, the innermost first.
std::vector<fs::path> MakeDirectories(const fs::path& path) {
  std::vector<fs::path> missing;
  for (fs::path level = path; !PathExists(level); level = level.parent_path()) missing.push_back(level);
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw CannotWrite(path, error.value());
  return missing;
}

fs::path NearestExistingParent(const fs::path& path) {
  fs::path parent = path.parent_path();
  while (!PathExists(parent)) parent = parent.parent_path();
  return parent;
}

}  // namespace

bool ResultDir::IsUnused(const fs::path& path) {
  std::error_code ignored;
  return !PathExists(path) || (fs::is_directory(path, ignored) && fs::is_empty(path, ignored));
}

Error ResultDir::AlreadyUsed(const fs::path& path) {
  return UsageError(fmt::format("the result directory {} already holds something", path.string()),
                    "name another with -r, or put @@@ in the name to number the results");
}

void ResultDir::CheckUnused(const std::string& pattern, const std::string& analysis_code) {
  const fs::path path = ExpandResultPattern(pattern, analysis_code);
  if (!IsUnused(path) && !HasCounter(pattern)) throw AlreadyUsed(path);
}

ResultDir ResultDir::Create(const std::string& pattern, const std::string& analysis_code,
                            const Manifest& manifest) {
  const std::string manifest_text = EncodeManifest(manifest);
  fs::path last_tried;
  while (true) {
    // If another run has taken the name, a counter now gives a new one.
    ResultDir result;
    result.path_ = ExpandResultPattern(pattern, analysis_code);
    result.manifest_ = manifest;
    if (result.path_ == last_tried) throw AlreadyUsed(result.path_);
    last_tried = result.path_;
    if (!IsUnused(result.path_)) continue;

    // Of several runs that start together, only one creates the manifest.
    result.made_directories_ = MakeDirectories(result.path_);
    const fs::path manifest_path = result.ManifestPath();
    const UniqueFd file(open(manifest_path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kNewFileMode));
    if (!file && errno == EEXIST) continue;
    if (file && WriteAll(file.get(), manifest_text)) return result;

    const int error = errno;
    result.Discard();
    throw CannotWrite(result.path_, error);
  }
}

void ResultDir::Discard() const {
  for (const fs::path& stream : StreamPaths()) unlink(stream.c_str());
  unlink(ManifestPath().c_str());
  RemovePartMarks();
  if (!manifest_.job.empty()) rmdir(path_.c_str());  // Any of the ranks may have made it.
  for (const fs::path& directory : made_directories_) rmdir(directory.c_str());
}

ResultDir ResultDir::CreateWhole(const std::string& pattern, const std::string& analysis_code,
                                 const Manifest& manifest,
                                 const std::function<void(const ResultDir& draft)>& fill) {
  // A link may lead to an empty directory on another file system, and a rename cannot.
  const fs::path named_path = ExpandResultPattern(pattern, analysis_code);
  std::error_code error;
  const fs::path path = fs::weakly_canonical(named_path, error);
  if (error) throw CannotWrite(named_path, error.value());

  TemporaryPath hidden;
  const auto make_directory = [](const char* name) { return mkdir(name, ACCESSPERMS) == 0; };
  if (!hidden.Create(UniqueHiddenPath(NearestExistingParent(path)), make_directory)) {
    throw CannotWrite(named_path, errno);
  }
  ResultDir draft;
  draft.path_ = hidden.path();
  fill(draft);
  AtomicFile manifest_file(draft.ManifestPath());
  manifest_file.Write(EncodeManifest(manifest));
  manifest_file.Commit();

  // A rename replaces an empty directory, and nothing else.
  MakeDirectories(path.parent_path());
  if (hidden.RenameTo(path)) return Open(named_path);
  const int cause = errno;
  throw IsUnused(path) ? CannotWrite(named_path, cause) : AlreadyUsed(named_path);
}

ResultDir ResultDir::Open(const fs::path& path) {
  ResultDir result;
  result.path_ = fs::absolute(path).lexically_normal();
  if (result.path_.filename() == kManifestName || !result.path_.has_filename()) {
    result.path_ = result.path_.parent_path();
  }

  std::error_code ignored;
  if (fs::is_regular_file(result.path_, ignored)) {
    const std::vector<fs::path> parents = {Environment("TMPDIR"), "/tmp", "."};
    result.unpacked_ = std::make_shared<TemporaryDirectory>(parents);
    UnpackArchive(result.path_, result.unpacked_->path());
    result.path_ = result.unpacked_->path();
  }

  result.manifest_ = ReadManifest(result.path_);
  if (!result.manifest_.job.empty()) result.CountRanksOfParts();
  return result;
}

ResultDir ResultDir::OpenLatest(const fs::path& parent) { return Open(LatestResult(parent)); }

bool ResultDir::IsPartOfResult(const fs::path& file) {
  const bool has_such_a_name = file.extension() == ".xps" || file.filename() == kManifestName;
  return has_such_a_name && PathExists(file.parent_path() / kManifestName);
}

fs::path ResultDir::StreamPath(unsigned member, unsigned run) const {
  if (run == 0) return path_ / fmt::format("{}{}.xps", kStreamPrefix, member);
  return path_ / fmt::format("{}{}r{}.xps", kStreamPrefix, member, run);
}

std::vector<fs::path> ResultDir::StreamPaths() const {
  std::vector<fs::path> paths = ListDirectory(path_, kStreamPrefix);
  std::erase_if(paths, [](const fs::path& path) { return path.extension() != ".xps"; });
  return paths;
}

std::optional<StreamNumber> ResultDir::NumberOfStream(const fs::path& stream) {
  const std::string name = stream.filename();
  const std::optional<unsigned> member = NumberAfter(kStreamPrefix, name);
  if (!member) return std::nullopt;
  const unsigned run = NumberAfter(fmt::format("{}{}r", kStreamPrefix, *member), name).value_or(0);
  if (ResultDir().StreamPath(*member, run) != name) return std::nullopt;
  return StreamNumber{.member = *member, .run = run};
}

uint32_t ResultDir::OriginOfStream(const fs::path& stream) const {
  const unsigned member = NumberOfStream(stream).value_or(StreamNumber()).member;
  uint64_t end_of_members = 0;
  for (uint32_t index = 0; index < manifest_.origins.size(); ++index) {
    end_of_members += manifest_.origins[index].member_count;
    if (member < end_of_members) return index;
  }
  return 0;
}

uint64_t ResultDir::SizeBytes() const {
  std::vector<fs::path> paths = StreamPaths();
  paths.push_back(SymbolsPath());
  paths.push_back(ManifestPath());
  uint64_t total = 0;
  for (const fs::path& path : paths) {
    std::error_code error;
    const uint64_t size = fs::file_size(path, error);
    if (!error) total += size;
  }
  return total;
}

}  // namespace xprof
