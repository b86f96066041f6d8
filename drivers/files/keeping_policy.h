// Whether to copy a mapped file, to hold it open, or to trust its path. An open descriptor keeps a deleted
// file's space, makes its disk busy, and does not help if the file is overwritten. A copy costs time.
#pragma once

#include <set>
#include <string>

#include "drivers/files/file_origin.h"

namespace xprof {

// Samples wait while a file is copied.
constexpr uint64_t kLargestCopyBytes = uint64_t{64} << 20;

struct FileCircumstances {
  uint64_t size = 0;
  bool is_deleted = false;
  bool is_changed_in_run = false;
  bool is_recent = false;
  bool is_installed = false;     // It is in a directory of the system.
  bool is_on_new_mount = false;  // Which the app may have made.
  bool is_on_fixed_mount = false;
};

struct KeepingPlan {
  bool copies = false;
  bool holds = false;  // If it is not copied, or the copy fails.
  bool is_transient = false;
};

bool IsInstalledPath(const std::string& path);
KeepingPlan PlanKeeping(const FileCircumstances& file);

// The machine as it was when the run began.
class Surroundings {
 public:
  Surroundings();

  // `path` is what the process calls the file.
  FileCircumstances Of(TaskId task, const std::string& path, const FileOrigin& origin, int fd) const;

 private:
  uint64_t start_ns_;
  std::set<std::string> mounts_;
  // The agent keeps the mounts of its root and its working directory busy anyway.
  std::set<std::string> fixed_mounts_;
  std::string mount_namespace_;
};

}  // namespace xprof
