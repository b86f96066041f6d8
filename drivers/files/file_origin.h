// Finds the file behind a mapping, by every way that is open to this user.
#pragma once

#include <sys/stat.h>

#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "target/record/image_files.h"

namespace xprof {

// A file, and the ways to reach it again.
struct FileOrigin {
  struct stat status {};
  std::vector<std::string> paths;  // The first one led to it.

  // Null, with errno set, when no path leads to these contents any more.
  std::shared_ptr<FileSource> Open() const;
  bool IsUnchangedIn(const struct stat& now) const;
  // Whether it is the mapping's file, and has not changed since that was made at `time_ns`.
  bool IsSurelyBehind(const Mapping& mapping, uint64_t time_ns) const;
  bool IsDeleted() const { return status.st_nlink == 0; }
};

// Tells apart the contents that a file has had, and files that had one inode number in turn.
using FileVersion = std::tuple<dev_t, ino_t, off_t, uint64_t, uint64_t>;
FileVersion VersionOf(const struct stat& status);
uint64_t ChangeTimeNs(const struct stat& status);

// Opens nothing, unless the file has changed since `time_ns`. Then it must match the process's memory.
FileLoss FindOrigin(uint64_t time_ns, TaskId task, const Mapping& mapping, FileOrigin& origin);
// For whatever regular file is at the path.
bool FindOriginAt(const std::string& path, FileOrigin& origin);

FileLoss LossOfErrno(int error);

}  // namespace xprof
