// Finds the file behind a mapping, by every way that is open to this user.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "target/base/byte_source.h"
#include "target/base/check.h"
#include "target/record/image_files.h"

namespace xprof {

// An open file, or else why there is none.
struct OpenedFile {
  std::shared_ptr<FileSource> file;
  FileLoss loss = FileLoss::kNone;
};

// One version of a file, and the ways to reach it again.
struct FileOrigin {
  // Fails when no path leads to this version any more.
  OpenedFile Open() const;
  // Whether `now` describes the same file with the same contents.
  bool IsUnchangedIn(const struct stat& now) const;
  // Whether it is the mapping's file, and has not changed since the mapping was made at `time_ns`.
  bool IsSurelyBehind(const Mapping& mapping, uint64_t time_ns) const;
  bool IsDeleted() const { return status.st_nlink == 0; }
  uint64_t size() const { return static_cast<uint64_t>(status.st_size); }

  struct stat status {};
  std::vector<std::string> paths;  // The first is the one that led to it.
};

// Tells apart the contents that a file has had, and files that had one inode number in turn. It holds the
// device, the inode, the size, and the times of the last write and the last change.
using FileVersion = std::tuple<dev_t, ino_t, off_t, uint64_t, uint64_t>;
FileVersion VersionOf(const struct stat& status);
// On the wall clock. Renaming and deleting count as changes too.
uint64_t ChangeTimeNs(const struct stat& status);

// Opens nothing, unless the file has changed since `time_ns`. Then it must match the process's memory.
XPROF_MUST_USE FileLoss FindOrigin(uint64_t time_ns, TaskId task, const Mapping& mapping, FileOrigin& origin);
// For whatever regular file is at the path. False if there is none.
XPROF_MUST_USE bool FindOriginAt(const std::string& path, FileOrigin& origin);

}  // namespace xprof
