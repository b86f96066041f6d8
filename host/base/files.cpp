#include "host/base/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <utility>

namespace xprof {
namespace {

std::string PathOfDescriptor(const UniqueFd& fd) { return fmt::format("/proc/self/fd/{}", fd.get()); }

// Invalid unless the file can be given a name later, for which an ordinary user needs /proc.
UniqueFd OpenUnnamedFile(const fs::path& directory) {
  const char* name = directory.empty() ? "." : directory.c_str();
  UniqueFd fd(open(name, O_TMPFILE | O_RDWR | O_CLOEXEC, kNewFileMode));
  if (fd && access(PathOfDescriptor(fd).c_str(), F_OK) != 0) fd.Reset();
  return fd;
}

}  // namespace

Error CannotWrite(const fs::path& path, int error) {
  const bool is_full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  return {fmt::format("cannot write {}: {}", path.string(), ErrnoText(error)),
          is_full ? "free some space there, or name another place" : "name a place that you may write to"};
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no thread changes the environment.
  return value != nullptr ? value : "";
}

fs::path HomeDirectory() {
  std::string home = Environment("HOME");
  if (!home.empty()) return home;

  constexpr size_t kAccountTextBytes = 16 << 10;  // What getpwuid_r(3) suggests.
  std::string text(kAccountTextBytes, '\0');
  passwd account{};
  passwd* found = nullptr;
  getpwuid_r(getuid(), &account, text.data(), text.size(), &found);
  return found != nullptr ? found->pw_dir : "";
}

fs::path CacheDirectory() {
  const fs::path base = Environment("XDG_CACHE_HOME");
  return (base.is_absolute() ? base : HomeDirectory() / ".cache") / "xprof";
}

fs::path LibexecDirectory() {
  std::error_code ignored;
  const fs::path bin_directory = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  return bin_directory.parent_path() / "libexec/xprof";
}

bool PathExists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

std::vector<fs::path> ListDirectory(const fs::path& directory, std::string_view prefix) {
  std::vector<fs::path> entries;
  std::error_code error;
  fs::directory_iterator next(directory, error);
  while (!error && next != end(next)) {
    if (next->path().filename().native().starts_with(prefix)) entries.push_back(next->path());
    next.increment(error);
  }
  std::ranges::sort(entries);
  return entries;
}

fs::path UniqueHiddenPath(const fs::path& directory) {
  static std::atomic<unsigned> count = 0;
  const unsigned number = count.fetch_add(1) + 1;
  // The time tells apart the hosts that share a file system.
  return directory / fmt::format(".xprof-{}-{}-{}.tmp", getpid(), NowNs(CLOCK_REALTIME), number);
}

TemporaryDirectory::TemporaryDirectory(const std::vector<fs::path>& parents) {
  const auto make = [](char* pattern) { return mkdtemp(pattern) != nullptr; };
  for (const fs::path& parent : parents) {
    if (parent.empty()) continue;
    if (directory_.Create(parent / "xprof.XXXXXX", make)) {
      path_ = directory_.path();
      return;
    }
  }
  throw Error("cannot make a temporary directory: " + ErrnoText(errno),
              "set TMPDIR to a place that you may write to");
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)), fd_(OpenUnnamedFile(path_.parent_path())) {
  if (fd_) return;

  const auto create = [this](const char* name) {
    fd_.Reset(open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, kNewFileMode));
    return static_cast<bool>(fd_);
  };
  if (!temporary_.Create(UniqueHiddenPath(path_.parent_path()), create)) throw CannotWrite(path_, errno);
}

fs::path AtomicFile::temporary_path() const {
  return temporary_.path().empty() ? PathOfDescriptor(fd_) : temporary_.path();
}

void AtomicFile::Write(const std::string& bytes) {
  if (!WriteAll(fd_.get(), bytes)) throw CannotWrite(path_, errno);
}

void AtomicFile::Commit() {
  const bool is_unnamed = temporary_.path().empty();
  if (is_unnamed) {
    const std::string source = PathOfDescriptor(fd_);
    const auto link_as = [&](const char* name) {
      return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    if (link_as(path_.c_str())) {
      fd_.Reset();
      return;
    }
    // A link cannot replace a file. Only a rename can.
    if (!temporary_.Create(UniqueHiddenPath(path_.parent_path()), link_as)) throw CannotWrite(path_, errno);
  }

  // NFS may report a full disk only now.
  if (close(fd_.Release()) != 0) throw CannotWrite(path_, errno);
  if (!temporary_.RenameTo(path_)) throw CannotWrite(path_, errno);
}

}  // namespace xprof
