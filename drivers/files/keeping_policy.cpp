#include "drivers/files/keeping_policy.h"

#include <fcntl.h>

#include "drivers/files/live_process.h"
#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

constexpr const char* kDevicePrefix = "device ";

// Names the mount that the file is on. Before Linux 3.15 its device has to do, which does not tell a bind
// mount from the mount that it came from.
std::string MountOfDescriptor(int fd) {
  std::string id = FieldOf(ReadSmallFile("/proc/self/fdinfo/" + std::to_string(fd)), "mnt_id");
  struct stat status {};
  if (id.empty() && fstat(fd, &status) == 0) id = kDevicePrefix + std::to_string(status.st_dev);
  return id;
}

std::string MountOfDirectory(const std::string& path) {
  const UniqueFd directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return MountOfDescriptor(directory.get());
}

// The likelier a file is to vanish, and the less else can save it, the more its copy may cost.
uint64_t LargestCopy(const FileCircumstances& file, bool may_be_held) {
  constexpr uint64_t kMediumBytes = uint64_t{16} << 20;
  constexpr uint64_t kSmallBytes = uint64_t{256} << 10;  // Mapping it reads about as much ahead.

  if (file.is_deleted || file.is_changed_in_run) return kLargestCopyBytes;
  if (file.is_recent && !file.is_installed) return may_be_held ? kMediumBytes : kLargestCopyBytes;
  if (file.is_on_new_mount && !may_be_held) return kMediumBytes;
  return file.is_installed ? 0 : kSmallBytes;
}

}  // namespace

bool IsInstalledPath(const std::string& path) {
  for (const char* directory : {"/usr/", "/lib/", "/lib32/", "/lib64/", "/bin/", "/sbin/", "/nix/store/"}) {
    if (StartsWith(path, directory)) return true;
  }
  return false;
}

KeepingPlan PlanKeeping(const FileCircumstances& file) {
  const bool may_be_held = file.is_on_fixed_mount || (file.is_installed && !file.is_on_new_mount);
  // Without a descriptor the agent cannot notice a deletion. Only a very large file on an old disk is
  // trusted.
  const bool is_unwatched = !may_be_held && (file.is_on_new_mount || file.size <= kLargestCopyBytes);

  KeepingPlan plan;
  plan.copies = file.size <= LargestCopy(file, may_be_held);
  plan.holds = may_be_held || file.is_deleted;
  plan.is_transient = plan.copies || file.is_deleted || file.is_changed_in_run || is_unwatched;
  return plan;
}

// Files get their times from the coarse clock.
Surroundings::Surroundings()
    : start_unix_ns_(NowNs(CLOCK_REALTIME_COARSE)),
      fixed_mounts_{MountOfDirectory("/"), MountOfDirectory(".")},
      mount_namespace_(ReadLinkTarget("/proc/self/ns/mnt")) {
  for (const std::string& line : Split(ReadSmallFile("/proc/self/mountinfo"), '\n')) {
    const std::string mount_id = line.substr(0, line.find(' '));
    mounts_.insert(mount_id);
  }
}

FileCircumstances Surroundings::Of(TaskId task, const std::string& path, const FileOrigin& origin,
                                   int fd) const {
  constexpr uint64_t kDayNs = 24 * 3600 * kSecond;

  FileCircumstances file;
  file.size = origin.size();
  file.is_deleted = origin.IsDeleted();
  file.is_installed = IsInstalledPath(path);

  // A machine without a clock starts in 1970, long before its system was installed.
  const uint64_t changed_unix_ns = ChangeTimeNs(origin.status);
  const bool is_from_the_future = changed_unix_ns > NowNs(CLOCK_REALTIME) + kDayNs;
  file.is_changed_in_run = changed_unix_ns >= start_unix_ns_ && !is_from_the_future;
  file.is_recent = changed_unix_ns + kDayNs >= start_unix_ns_;

  const std::string mount = MountOfDescriptor(fd);
  const bool may_be_old_mount = mounts_.count(mount) > 0 || StartsWith(mount, kDevicePrefix);
  file.is_on_fixed_mount = fixed_mounts_.count(mount) > 0;
  file.is_on_new_mount = !file.is_on_fixed_mount && !may_be_old_mount;
  if (file.is_on_new_mount) file.is_on_fixed_mount = IsRootOfContainer(task, mount);
  return file;
}

// Nobody unmounts the root of a container: it goes with the namespace.
bool Surroundings::IsRootOfContainer(TaskId task, const std::string& mount) const {
  const auto tid = static_cast<pid_t>(task.tid);
  const bool has_own_namespace = ReadLinkTarget(ProcPath(tid, "ns/mnt")) != mount_namespace_;
  return has_own_namespace && MountOfDirectory(ProcPath(tid, "root")) == mount;
}

}  // namespace xprof
