#include "target/inject/server/kernel_sources.h"

#include <climits>
#include <cstdlib>

#include "target/base/byte_source.h"
#include "target/base/content_hash.h"
#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

constexpr size_t kMaxKernelSourceBytes = size_t{8} << 20;
constexpr const char* kKernelSourceSuffix = ".cl";

// Empty if there is no such file.
std::string RealPath(const std::string& path) {
  char real[PATH_MAX];
  return realpath(path.c_str(), real) != nullptr ? real : "";
}

std::string RealPathSeenFrom(pid_t pid, const std::string& path) {
  const bool is_absolute = StartsWith(path, "/");
  return RealPath(is_absolute ? path : ProcPath(pid, "cwd/") + path);
}

// The part after the "=" of --kernel=PATH, or else the whole argument.
std::string PathInArgument(const std::string& argument) {
  const size_t equals_sign = argument.find('=');
  return equals_sign == std::string::npos ? argument : argument.substr(equals_sign + 1);
}

}  // namespace

void KernelSources::AddOpenedFile(pid_t pid, const std::string& path) {
  AddCandidate(RealPathSeenFrom(pid, path));
}

void KernelSources::AddSource(pid_t pid, SourceRecord source) {
  if (source.text.size() > kMaxKernelSourceBytes) return;
  const bool is_new_source = stored_names_.insert(source.name).second;
  if (!is_new_source) return;

  const bool is_new_process = searched_processes_.insert(pid).second;
  if (is_new_process) SearchUsualPlaces(pid);

  const auto found = paths_by_hash_.find(ContentHash(MemorySource(source.text)));
  if (found != paths_by_hash_.end()) source.path = found->second;
  sink_.AddSource(source);
}

// The files that an app opens are watched only when its commands are traced. So we also look at its
// arguments, in its working directory, and beside its program.
void KernelSources::SearchUsualPlaces(pid_t pid) {
  for (const std::string& argument : Split(ReadSmallFile(ProcPath(pid, "cmdline")), '\0')) {
    if (EndsWith(argument, kKernelSourceSuffix)) AddOpenedFile(pid, PathInArgument(argument));
  }
  SearchDirectory(RealPathSeenFrom(pid, ".") + "/");

  const std::string program = RealPath(ProcPath(pid, "exe"));
  SearchDirectory(program.substr(0, program.rfind('/') + 1));
}

// `directory` ends with a slash.
void KernelSources::SearchDirectory(const std::string& directory) {
  for (const std::string& name : ListDirectory(directory)) {
    if (EndsWith(name, kKernelSourceSuffix)) AddCandidate(directory + name);
  }
}

void KernelSources::AddCandidate(const std::string& path) {
  const auto file = FileSource::Open(path);
  if (file == nullptr || file->size() > kMaxKernelSourceBytes) return;
  paths_by_hash_.emplace(ContentHash(*file), path);
}

}  // namespace xprof
