#include "host/symbols/store/cache_lease.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <string>

namespace xprof {
namespace {

constexpr const char* kLeasesDirectory = "running";
constexpr const char* kLeaseLock = "lock";

std::string LeasePrefixOfThisHost() {
  utsname here{};
  uname(&here);
  return std::string(here.nodename) + "@";
}

bool IsLeaseAbandoned(const fs::path& lease) {
  // Some cluster file systems keep locks to each machine, so another's lease must also be old.
  constexpr auto kLongestRunElsewhere = std::chrono::days(7);
  constexpr auto kLongestSetUp = std::chrono::minutes(1);
  std::error_code error;
  const auto changed = fs::last_write_time(lease, error);
  if (error) return false;
  const auto age = fs::file_time_type::clock::now() - changed;
  const bool is_of_this_host = lease.filename().string().starts_with(LeasePrefixOfThisHost());
  if (!is_of_this_host && age < kLongestRunElsewhere) return false;

  const UniqueFd lock(open((lease / kLeaseLock).c_str(), O_RDWR | O_CLOEXEC));
  if (!lock) return errno == ENOENT && age > kLongestSetUp;
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return true;
  const bool has_no_locks = errno != EWOULDBLOCK;
  return has_no_locks && age >= kLongestRunElsewhere;
}

}  // namespace

CacheLease::CacheLease(const fs::path& cache_root) {
  std::string name = cache_root / kLeasesDirectory / (LeasePrefixOfThisHost() + "XXXXXX");
  if (!MakePrivateDirectory(cache_root / kLeasesDirectory)) return;
  if (mkdtemp(name.data()) == nullptr) return;
  directory_ = name;

  // The lock gets its name only once it is held, or the lease could be taken for abandoned.
  const fs::path unlocked = directory_ / "new";
  lock_.Reset(open(unlocked.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  flock(lock_.get(), LOCK_EX | LOCK_NB);
  std::error_code ignored;
  fs::rename(unlocked, directory_ / kLeaseLock, ignored);
}

CacheLease::~CacheLease() {
  lock_.Reset();  // NFS cannot remove a directory that holds an open file.
  std::error_code ignored;
  if (!directory_.empty()) fs::remove_all(directory_, ignored);
}

void CacheLease::Pin(const fs::path& entry) const {
  const fs::path link = LinkTo(entry);
  std::error_code ignored;
  if (link.empty() || !fs::exists(entry, ignored) || fs::equivalent(entry, link, ignored)) return;
  fs::remove(link, ignored);  // The entry was damaged, and has been replaced.
  fs::create_hard_link(entry, link, ignored);
}

fs::path CacheLease::LinkTo(const fs::path& entry) const {
  if (directory_.empty()) return {};
  return directory_ / (entry.parent_path().filename().string() + "-" + entry.filename().string());
}

void CacheLease::RemoveAbandoned(const fs::path& cache_root) {
  for (const fs::path& lease : ListDirectory(cache_root / kLeasesDirectory)) {
    std::error_code ignored;
    if (IsLeaseAbandoned(lease)) fs::remove_all(lease, ignored);
  }
}

bool MakePrivateDirectory(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error) chmod(path.c_str(), S_IRWXU);
  errno = error.value();
  return !error;
}

}  // namespace xprof
