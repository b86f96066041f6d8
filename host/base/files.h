// Where xprof keeps its files on this machine, and files that leave nothing half-written behind.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "host/base/error.h"
#include "host/base/temporary_path.h"
#include "target/base/posix.h"

namespace xprof {

namespace fs = std::filesystem;

constexpr mode_t kNewFileMode = 0666;  // The umask takes away from this.

// `error` is an errno value.
Error CannotWrite(const fs::path& path, int error);

// Empty when the variable is not set.
std::string Environment(const char* name);
fs::path HomeDirectory();
fs::path CacheDirectory();
// Where agents and tracers lie, relative to the running command.
fs::path LibexecDirectory();

// A symbolic link exists even if its target does not.
bool PathExists(const fs::path& path);
// The entries whose names start with `prefix`, sorted. Empty when the directory cannot be read.
std::vector<fs::path> ListDirectory(const fs::path& directory, std::string_view prefix = {});

// A hidden name in `directory` that no other thread or process has.
fs::path UniqueHiddenPath(const fs::path& directory);

// Removed with all that it holds, also when a signal other than SIGKILL ends the process.
class TemporaryDirectory {
 public:
  // In the first of `parents` that will take it. Empty paths are passed over.
  explicit TemporaryDirectory(const std::vector<fs::path>& parents);

  const fs::path& path() const { return path_; }

 private:
  TemporaryPath directory_;
  fs::path path_;
};

// A file that appears under its name whole, or not at all. Until then it has no name, so nothing is left
// however the process ends. Where the file system cannot do that, as NFS cannot, it is a TemporaryPath.
class AtomicFile {
 public:
  explicit AtomicFile(fs::path path);

  int fd() const { return fd_.get(); }
  // Where it can be opened until it is committed.
  fs::path temporary_path() const;
  // Both throw CannotWrite. Commit replaces any file that has the name.
  void Write(const std::string& bytes);
  void Commit();

 private:
  fs::path path_;
  TemporaryPath temporary_;  // Empty while the file has no name.
  UniqueFd fd_;
};

}  // namespace xprof
