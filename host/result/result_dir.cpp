#include "host/result/result_dir.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>

#include "host/result/archive.h"

namespace xprof {
namespace {

bool IsUnused(const fs::path& path) {
  std::error_code ignored;
  return !PathExists(path) || (fs::is_directory(path, ignored) && fs::is_empty(path, ignored));
}

// Returns those that were missing, the innermost first.
std::vector<fs::path> MakeDirectories(const fs::path& path) {
  std::vector<fs::path> missing;
  for (fs::path level = path; !PathExists(level); level = level.parent_path()) missing.push_back(level);
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw CannotWrite(path, error.value());
  return missing;
}

}  // namespace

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
