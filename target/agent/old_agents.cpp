#include "target/agent/old_agents.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <functional>

#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

void RemoveUnlessInUse(const std::string& path) {
  const UniqueFd lock(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (!lock || (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)) return;
  for (const std::string& name : ListDirectory(path)) unlink((path + "/" + name).c_str());
  (void)remove(path.c_str());
}

void RemoveOldOfKind(const std::string& directory, const std::string& prefix) {
  constexpr size_t kAlwaysKept = 4;
  constexpr time_t kGraceSeconds = 3600;  // Another host may be between installing one and starting it.
  std::vector<std::pair<time_t, std::string>> by_use;
  for (const std::string& name : ListDirectory(directory)) {
    const bool is_ours = StartsWith(name, prefix) &&
                         name.find_first_not_of("0123456789abcdef", prefix.size()) == std::string::npos;
    const std::string path = directory + "/" + name;
    struct stat status {};
    if (is_ours && lstat(path.c_str(), &status) == 0) by_use.emplace_back(status.st_mtime, path);
  }
  std::sort(by_use.begin(), by_use.end(), std::greater<>());
  const time_t now = time(nullptr);
  for (size_t index = kAlwaysKept; index < by_use.size(); ++index) {
    if (by_use[index].first + kGraceSeconds < now) RemoveUnlessInUse(by_use[index].second);
  }
}

}  // namespace

UniqueFd MarkInUse(const std::string& path) {
  UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  flock(file.get(), LOCK_SH | LOCK_NB);
  // Once a minute will do. A new time makes the ranks of a job ask their file server again.
  constexpr time_t kFreshSeconds = 60;
  struct stat status {};
  if (fstat(file.get(), &status) == 0 && status.st_mtime + kFreshSeconds < time(nullptr))
    futimens(file.get(), nullptr);
  return file;
}

void RemoveOldAgents(const std::string& directory) {
  RemoveOldOfKind(directory, "agent-");
  RemoveOldOfKind(directory, "tracers-");
}

}  // namespace xprof
