#include "target/agent/old_agents.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <ctime>
#include <functional>
#include <utility>
#include <vector>

#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// The path is an agent, or a directory of tracers.
void RemoveUnlessInUse(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (!file) return;
  // Some file systems have no locks at all, and there age alone decides.
  const bool is_in_use = flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (is_in_use) return;

  for (const std::string& name : ListDirectory(path)) unlink((path + "/" + name).c_str());
  (void)std::remove(path.c_str());  // If this fails, a later run tries again.
}

bool IsPrefixAndHash(const std::string& name, const std::string& prefix) {
  return StartsWith(name, prefix) &&
         name.find_first_not_of("0123456789abcdef", prefix.size()) == std::string::npos;
}

void RemoveOldOfKind(const std::string& directory, const std::string& prefix) {
  constexpr size_t kAlwaysKept = 4;
  constexpr time_t kGraceSeconds = 3600;  // Another host may be between installing one and starting it.

  std::vector<std::pair<time_t, std::string>> latest_first;
  for (const std::string& name : ListDirectory(directory)) {
    if (!IsPrefixAndHash(name, prefix)) continue;
    const std::string path = directory + "/" + name;
    struct stat status {};
    if (lstat(path.c_str(), &status) == 0) latest_first.emplace_back(status.st_mtime, path);
  }
  std::sort(latest_first.begin(), latest_first.end(), std::greater<>());

  const time_t now = time(nullptr);
  for (size_t index = kAlwaysKept; index < latest_first.size(); ++index) {
    const time_t last_use = latest_first[index].first;
    if (last_use + kGraceSeconds < now) RemoveUnlessInUse(latest_first[index].second);
  }
}

}  // namespace

UniqueFd MarkInUse(const std::string& path) {
  UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return file;
  flock(file.get(), LOCK_SH | LOCK_NB);

  // The modification time tells the last use. Setting it once a minute will do, since each new time makes the
  // ranks of a job ask their file server again.
  constexpr time_t kFreshSeconds = 60;
  struct stat status {};
  const bool is_stale = fstat(file.get(), &status) == 0 && status.st_mtime + kFreshSeconds < time(nullptr);
  if (is_stale) futimens(file.get(), /*times=*/nullptr);
  return file;
}

void RemoveOldAgents(const std::string& directory) {
  RemoveOldOfKind(directory, "agent-");
  RemoveOldOfKind(directory, "tracers-");
}

}  // namespace xprof
