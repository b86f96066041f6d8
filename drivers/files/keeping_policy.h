// Whether to copy a mapped file, to hold it open, or to trust its path.
//
// An open descriptor keeps a deleted file's space, makes its disk busy, and does not help if the file is
// overwritten. A copy costs time and memory. A path costs nothing, but the file may be gone when it is
// needed.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "drivers/files/file_origin.h"

namespace xprof {

// The driver that has reported the mapping waits while the file is copied.
constexpr uint64_t kLargestCopyBytes = uint64_t{64} << 20;

struct FileCircumstances {
  uint64_t size = 0;
  bool is_deleted = false;
  bool is_changed_in_run = false;
  bool is_recent = false;          // It changed less than a day before the run, or later.
  bool is_installed = false;       // It is in a directory of the system.
  bool is_on_new_mount = false;    // Its disk was mounted during the run, perhaps by the app.
  bool is_on_fixed_mount = false;  // Holding it keeps nobody from unmounting its disk.
};

struct KeepingPlan {
  bool copies = false;
  bool holds = false;         // If it is not copied, or the copy fails.
  bool is_transient = false;  // The host must pull it, and not count on finding it later.
};

bool IsInstalledPath(const std::string& path);
KeepingPlan PlanKeeping(const FileCircumstances& file);

// The machine as it was when the run began. It never changes, so any thread may use it.
class Surroundings {
 public:
  Surroundings();

  // `path` is what the process calls the file, and `fd` is open on it.
  FileCircumstances Of(TaskId task, const std::string& path, const FileOrigin& origin, int fd) const;

 private:
  bool IsRootOfContainer(TaskId task, const std::string& mount) const;

  uint64_t start_unix_ns_;
  std::set<std::string> mounts_;
  // The agent keeps the mounts of its root and its working directory busy anyway.
  std::set<std::string> fixed_mounts_;
  std::string mount_namespace_;
};

}  // namespace xprof
