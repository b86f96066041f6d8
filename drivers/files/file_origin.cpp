#include "drivers/files/file_origin.h"

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdio>

#include "drivers/files/elf_placement.h"
#include "drivers/files/live_process.h"
#include "target/base/text.h"
#include "target/record/image_table.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

uint64_t FileTimeNs(const timespec& time) {
  return static_cast<uint64_t>(time.tv_sec) * kSecond + static_cast<uint64_t>(time.tv_nsec);
}

// The process may have another root, or be gone already. map_files is for root alone.
std::vector<std::string> PathsOfMapping(TaskId task, const Mapping& mapping) {
  const auto tid = static_cast<pid_t>(task.tid);
  std::vector<std::string> paths = {ProcPath(tid, "root") + mapping.path, mapping.path};
  if (mapping.inode == 0) return paths;
  char range[48];
  (void)std::snprintf(range, sizeof range, "map_files/%" PRIx64 "-%" PRIx64, mapping.start, mapping.end);
  paths.push_back(ProcPath(tid, range));
  paths.push_back(ProcPath(tid, "exe"));
  return paths;
}

// Overlay file systems may add high bits to the number that stat gives.
bool HasInodeOf(const struct stat& status, const Mapping& mapping) {
  return mapping.inode == 0 || static_cast<uint32_t>(status.st_ino) == static_cast<uint32_t>(mapping.inode);
}

// A time in the future comes from a file server's clock, and says nothing.
bool IsLaterThan(uint64_t file_time_ns, uint64_t time_ns) {
  if (time_ns == 0) return false;
  const uint64_t unix_now_ns = NowNs(CLOCK_REALTIME);
  const uint64_t now_ns = NowNs();
  const uint64_t age_ns = now_ns - std::min(now_ns, time_ns);
  return file_time_ns <= unix_now_ns && unix_now_ns - file_time_ns < age_ns;
}

bool IsWhatMemoryHolds(const FileOrigin& origin, TaskId task, const Mapping& mapping) {
  constexpr uint64_t kPageBytes = 4096;
  const auto file = origin.Open();
  if (!file || mapping.file_offset >= file->size()) return false;
  // A loader maps a whole library at first, and then maps data over all but its code.
  Mapping range = mapping;
  const ElfPlacement placement{true, mapping.start - mapping.file_offset};
  if (!FindCodeIn(ReadElfLayout(*file), placement, mapping, mapping.start, range))
    range.end = mapping.start + std::min(kPageBytes, file->size() - mapping.file_offset);
  return MatchesMemory(*file, range, OpenMemory(task));
}

bool TryOrigin(const std::string& path, uint64_t time_ns, TaskId task, const Mapping& mapping,
               FileOrigin& origin) {
  if (!FindOriginAt(path, origin)) return false;
  errno = ESTALE;
  if (!HasInodeOf(origin.status, mapping)) return false;
  // A new file often gets the inode number of one that was just deleted.
  return origin.IsSurelyBehind(mapping, time_ns) || IsWhatMemoryHolds(origin, task, mapping);
}

// Deleting a file moves its change time, so only a later write speaks against a held one.
bool TryHeldOrigin(uint64_t time_ns, const Mapping& mapping, FileOrigin& origin) {
  return !mapping.held_path.empty() && FindOriginAt(mapping.held_path, origin) &&
         !IsLaterThan(FileTimeNs(origin.status.st_mtim), time_ns);
}

}  // namespace

std::shared_ptr<FileSource> FileOrigin::Open() const {
  int error = ENOENT;
  for (const std::string& path : paths) {
    // Whatever else is at the path now is not opened: it may be a file that the app has a lease on.
    struct stat now {};
    const auto is_it = [&] {
      return IsUnchangedIn(now) && (now.st_nlink == 0 || ChangeTimeNs(now) == ChangeTimeNs(status));
    };
    if (stat(path.c_str(), &now) != 0 || !is_it()) continue;
    auto file = FileSource::Open(path);
    if (!file && LossOfErrno(errno) != FileLoss::kGone) error = errno;
    if (file && fstat(file->fd(), &now) == 0 && is_it()) return file;
  }
  errno = error;
  return nullptr;
}

bool FileOrigin::IsUnchangedIn(const struct stat& now) const {
  return now.st_dev == status.st_dev && now.st_ino == status.st_ino && now.st_size == status.st_size &&
         FileTimeNs(now.st_mtim) == FileTimeNs(status.st_mtim);
}

bool FileOrigin::IsSurelyBehind(const Mapping& mapping, uint64_t time_ns) const {
  return HasInodeOf(status, mapping) && !IsLaterThan(ChangeTimeNs(status), time_ns);
}

FileVersion VersionOf(const struct stat& status) {
  return FileVersion(status.st_dev, status.st_ino, status.st_size, FileTimeNs(status.st_mtim),
                     ChangeTimeNs(status));
}

uint64_t ChangeTimeNs(const struct stat& status) { return FileTimeNs(status.st_ctim); }

bool FindOriginAt(const std::string& path, FileOrigin& origin) {
  origin.paths = {path};
  return stat(path.c_str(), &origin.status) == 0 && S_ISREG(origin.status.st_mode);
}

FileLoss FindOrigin(uint64_t time_ns, TaskId task, const Mapping& mapping, FileOrigin& origin) {
  std::vector<std::string> paths = PathsOfMapping(task, mapping);
  FileLoss loss = FileLoss::kGone;
  for (auto path = paths.begin(); path != paths.end(); ++path) {
    if (TryOrigin(*path, time_ns, task, mapping, origin)) {
      std::rotate(paths.begin(), path, path + 1);
      origin.paths = std::move(paths);
      return FileLoss::kNone;
    }
    if (*path == mapping.path) loss = LossOfErrno(errno);
  }
  if (mapping.inode == 0) return loss;
  if (TryHeldOrigin(time_ns, mapping, origin)) return FileLoss::kNone;
  for (const std::string& path : DescriptorPaths(task)) {
    const bool has_the_name = BaseName(WithoutDeletedMark(ReadLinkTarget(path))) == BaseName(mapping.path);
    if (has_the_name && TryOrigin(path, time_ns, task, mapping, origin)) return FileLoss::kNone;
  }
  return loss;
}

FileLoss LossOfErrno(int error) {
  if (error == EMFILE || error == ENFILE) return FileLoss::kNoDescriptors;
  return error == EACCES || error == EPERM ? FileLoss::kNoPermission : FileLoss::kGone;
}

}  // namespace xprof
