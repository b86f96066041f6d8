#include "host/base/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>

#include <cerrno>
#include <cstdlib>

namespace xprof {

Error CannotWrite(const fs::path& path, int error) {
  const bool is_full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  return {fmt::format("cannot write {}: {}", path.string(), ErrnoText(error)),
          is_full ? "free some space there, or name another place" : "name a place that you may write to"};
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path HomeDirectory() {
  const std::string home = Environment("HOME");
  const passwd* account = home.empty() ? getpwuid(getuid()) : nullptr;
  return account != nullptr ? account->pw_dir : home;
}

fs::path CacheDirectory() {
  const fs::path base = Environment("XDG_CACHE_HOME");
  return (base.is_absolute() ? base : HomeDirectory() / ".cache") / "xprof";
}

fs::path LibexecDirectory() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() / "libexec/xprof";
}

TemporaryDirectory::TemporaryDirectory(const std::vector<fs::path>& parents) {
  for (const fs::path& parent : parents) {
    std::string name = parent / "xprof.XXXXXX";
    if (parent.empty() || mkdtemp(name.data()) == nullptr) continue;
    path_ = name;
    return;
  }
  throw Error("cannot make a temporary directory: " + ErrnoText(errno),
              "set TMPDIR to a place that you may write to");
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

AtomicFile::AtomicFile(fs::path path)
    : path_(std::move(path)),
      temporary_(path_.parent_path() / fmt::format(".xprof-{}-{}.tmp", getpid(), NowNs(CLOCK_REALTIME))),
      fd_(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (!fd_) throw CannotWrite(path_, errno);
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::Write(const std::string& bytes) {
  if (!WriteAll(fd_.get(), bytes)) throw CannotWrite(path_, errno);
}

void AtomicFile::Commit() {
  if (close(fd_.Release()) != 0 || rename(temporary_.c_str(), path_.c_str()) != 0)
    throw CannotWrite(path_, errno);
  temporary_.clear();
}

}  // namespace xprof
