#include "target/inject/server/kernel_sources.h"

#include <climits>
#include <cstdlib>

#include "target/base/content_hash.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

constexpr size_t kMaxSourceBytes = size_t{8} << 20;

std::string RealPath(const std::string& path) {
  char real[PATH_MAX];
  return realpath(path.c_str(), real) != nullptr ? real : "";
}

std::string SeenFrom(pid_t pid, const std::string& path) {
  return RealPath(StartsWith(path, "/") ? path : ProcPath(pid, "cwd/") + path);
}

}  // namespace

void KernelSources::AddOpenedFile(pid_t pid, const std::string& path) { Consider(SeenFrom(pid, path)); }

void KernelSources::AddSource(pid_t pid, SourceRecord source) {
  if (source.text.size() > kMaxSourceBytes || !stored_names_.insert(source.name).second) return;
  // Opens are watched only when commands are traced, so look where such files usually are, too.
  if (searched_.insert(pid).second) {
    for (const std::string& word : Split(ReadSmallFile(ProcPath(pid, "cmdline")), '\0')) {
      if (EndsWith(word, ".cl")) AddOpenedFile(pid, word.substr(word.find('=') + 1));
    }
    const std::string program = RealPath(ProcPath(pid, "exe"));
    for (const std::string& directory :
         {SeenFrom(pid, ".") + "/", program.substr(0, program.rfind('/') + 1)}) {
      for (const std::string& name : ListDirectory(directory)) {
        if (EndsWith(name, ".cl")) Consider(directory + name);
      }
    }
  }
  const auto found = paths_by_hash_.find(ContentHash(MemorySource(source.text)));
  if (found != paths_by_hash_.end()) source.path = found->second;
  recorder_.Add(source);
}

void KernelSources::Consider(const std::string& path) {
  const auto file = FileSource::Open(path);
  if (file && file->size() <= kMaxSourceBytes) paths_by_hash_.emplace(ContentHash(*file), path);
}

}  // namespace xprof
