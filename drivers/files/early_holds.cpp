#include "drivers/files/early_holds.h"

#include <fcntl.h>

#include "target/base/text.h"
#include "target/record/mapping_paths.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// A program that had no name when it was started can be reached only through its process.
std::string PathToOpen(TaskId task, const Mapping& mapping) {
  const bool has_name = WithoutDeletedMark(mapping.path) == mapping.path;
  return has_name ? mapping.path : ProcPath(static_cast<pid_t>(task.tid), "exe");
}

}  // namespace

void EarlyHolds::Hold(uint64_t time_ns, TaskId task, const Mapping& mapping) {
  if (mapping.inode == 0 || IsAnonymousPath(mapping.path) || IsInstalledPath(mapping.path)) return;
  if (IsFull()) return;

  // O_PATH, which old headers lack. It breaks no lease, and reads nothing.
  constexpr int kOnlyPath = 010000000;
  UniqueFd file(open(PathToOpen(task, mapping).c_str(), kOnlyPath | O_CLOEXEC));
  FileOrigin origin;
  if (!file || fstat(file.get(), &origin.status) != 0) return;
  if (!origin.IsSurelyBehind(mapping, time_ns)) return;
  const FileCircumstances circumstances = surroundings_.Of(task, mapping.path, origin, file.get());
  const bool may_be_held = circumstances.is_on_fixed_mount || StartsWith(mapping.path, "/memfd:");
  if (!circumstances.is_recent || !may_be_held) return;

  const std::lock_guard<std::mutex> lock(mutex_);
  files_[{time_ns, mapping.inode}] = std::move(file);
}

UniqueFd EarlyHolds::Take(uint64_t time_ns, Mapping& mapping) {
  const std::lock_guard<std::mutex> lock(mutex_);
  const auto held = files_.find({time_ns, mapping.inode});
  if (held == files_.end()) return {};

  UniqueFd file = std::move(held->second);
  files_.erase(held);
  mapping.held_path = "/proc/self/fd/" + std::to_string(file.get());
  return file;
}

bool EarlyHolds::IsFull() {
  const std::lock_guard<std::mutex> lock(mutex_);
  return files_.size() >= kMostFiles;
}

}  // namespace xprof
