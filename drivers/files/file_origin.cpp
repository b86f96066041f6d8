#include "drivers/files/file_origin.h"

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <utility>

#include "drivers/files/elf_placement.h"
#include "drivers/files/live_process.h"
#include "drivers/files/memory_match.h"
#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/record/mapping_paths.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

FileLoss LossOfErrno(int error) {
  if (error == EMFILE || error == ENFILE) return FileLoss::kNoDescriptors;
  if (error == EACCES || error == EPERM) return FileLoss::kNoPermission;
  return FileLoss::kGone;
}

uint64_t FileTimeNs(const timespec& time) {
  return static_cast<uint64_t>(time.tv_sec) * kSecond + static_cast<uint64_t>(time.tv_nsec);
}

// Whether a file's time, which is on the wall clock, is after `time_ns` on the monotonic one.
bool IsFileTimeAfter(uint64_t file_time_ns, uint64_t time_ns) {
  if (time_ns == kAsOfNow) return false;
  const uint64_t unix_now_ns = NowNs(CLOCK_REALTIME);
  const uint64_t now_ns = NowNs();
  // A time in the future comes from a file server's clock, and says nothing.
  if (file_time_ns > unix_now_ns) return false;

  const uint64_t age_ns = now_ns - std::min(now_ns, time_ns);
  return unix_now_ns - file_time_ns < age_ns;
}

// Deleting a file moves its change time, so that is compared only while the file has a name.
bool IsSameVersion(const FileOrigin& origin, const struct stat& now) {
  const bool is_deleted = now.st_nlink == 0;
  return origin.IsUnchangedIn(now) && (is_deleted || ChangeTimeNs(now) == ChangeTimeNs(origin.status));
}

// Overlay file systems may add high bits to the number that stat gives.
bool HasInodeOf(const struct stat& status, const Mapping& mapping) {
  return mapping.inode == 0 || static_cast<uint32_t>(status.st_ino) == static_cast<uint32_t>(mapping.inode);
}

// The process may have another root, or be gone already. The last two paths may lead to any file, so they are
// of use only with an inode to check. map_files is for root alone.
std::vector<std::string> PathsOfMapping(TaskId task, const Mapping& mapping) {
  const auto tid = static_cast<pid_t>(task.tid);
  std::vector<std::string> paths = {ProcPath(tid, "root") + mapping.path, mapping.path};
  if (mapping.inode == 0) return paths;

  char entry[sizeof "map_files/ffffffffffffffff-ffffffffffffffff"];
  std::snprintf(entry, sizeof entry, "map_files/%" PRIx64 "-%" PRIx64, mapping.start, mapping.end);
  paths.push_back(ProcPath(tid, entry));
  paths.push_back(ProcPath(tid, "exe"));
  return paths;
}

FileLoss StatOrigin(const std::string& path, FileOrigin& origin) {
  origin.paths = {path};
  if (stat(path.c_str(), &origin.status) != 0) return LossOfErrno(errno);
  return S_ISREG(origin.status.st_mode) ? FileLoss::kNone : FileLoss::kGone;
}

bool IsWhatMemoryHolds(const ByteSource& file, TaskId task, const Mapping& mapping) {
  if (mapping.file_offset >= file.size()) return false;

  // A loader maps a whole library at first, and then maps data over all but its code.
  Mapping range = mapping;
  const ElfPlacement placement = ElfPlacement::Flat(mapping.start - mapping.file_offset);
  const bool has_code = FindCodeIn(ReadElfLayout(file), placement, mapping, mapping.start, range);
  if (!has_code) range.end = mapping.start + std::min(kSmallestPageBytes, file.size() - mapping.file_offset);
  return MatchesMemory(file, range, OpenMemory(task));
}

FileLoss TryOrigin(const std::string& path, uint64_t time_ns, TaskId task, const Mapping& mapping,
                   FileOrigin& origin) {
  const FileLoss loss = StatOrigin(path, origin);
  if (loss != FileLoss::kNone) return loss;
  if (!HasInodeOf(origin.status, mapping)) return FileLoss::kGone;
  if (origin.IsSurelyBehind(mapping, time_ns)) return FileLoss::kNone;

  // The inode proves nothing now, since a new file often gets the number of one that was just deleted.
  const OpenedFile opened = origin.Open();
  if (!opened.file) return opened.loss;
  return IsWhatMemoryHolds(*opened.file, task, mapping) ? FileLoss::kNone : FileLoss::kGone;
}

// Deleting a file moves its change time, so only a later write speaks against a held one.
bool TryHeldOrigin(uint64_t time_ns, const Mapping& mapping, FileOrigin& origin) {
  return !mapping.held_path.empty() && FindOriginAt(mapping.held_path, origin) &&
         !IsFileTimeAfter(FileTimeNs(origin.status.st_mtim), time_ns);
}

bool TryDescriptorsOfProcess(uint64_t time_ns, TaskId task, const Mapping& mapping, FileOrigin& origin) {
  for (const std::string& path : DescriptorPaths(task)) {
    const std::string name = BaseName(WithoutDeletedMark(ReadLinkTarget(path)));
    if (name != BaseName(mapping.path)) continue;
    if (TryOrigin(path, time_ns, task, mapping, origin) == FileLoss::kNone) return true;
  }
  return false;
}

}  // namespace

OpenedFile FileOrigin::Open() const {
  FileLoss loss = FileLoss::kGone;
  for (const std::string& path : paths) {
    // Whatever else is at the path now is not opened: it may be a file that the app has a lease on.
    struct stat now {};
    if (stat(path.c_str(), &now) != 0 || !IsSameVersion(*this, now)) continue;

    std::shared_ptr<FileSource> file = FileSource::Open(path);
    if (!file) {
      const FileLoss cause = LossOfErrno(errno);
      if (cause != FileLoss::kGone) loss = cause;
    } else if (fstat(file->fd(), &now) == 0 && IsSameVersion(*this, now)) {
      return {std::move(file), FileLoss::kNone};
    }
  }
  return {/*file=*/nullptr, loss};
}

bool FileOrigin::IsUnchangedIn(const struct stat& now) const {
  return now.st_dev == status.st_dev && now.st_ino == status.st_ino && now.st_size == status.st_size &&
         FileTimeNs(now.st_mtim) == FileTimeNs(status.st_mtim);
}

bool FileOrigin::IsSurelyBehind(const Mapping& mapping, uint64_t time_ns) const {
  return HasInodeOf(status, mapping) && !IsFileTimeAfter(ChangeTimeNs(status), time_ns);
}

FileVersion VersionOf(const struct stat& status) {
  return FileVersion(status.st_dev, status.st_ino, status.st_size, FileTimeNs(status.st_mtim),
                     ChangeTimeNs(status));
}

uint64_t ChangeTimeNs(const struct stat& status) { return FileTimeNs(status.st_ctim); }

FileLoss FindOrigin(uint64_t time_ns, TaskId task, const Mapping& mapping, FileOrigin& origin) {
  // The user is told what is wrong with the path that the user knows.
  FileLoss loss_at_own_path = FileLoss::kGone;
  std::vector<std::string> paths = PathsOfMapping(task, mapping);
  for (auto path = paths.begin(); path != paths.end(); ++path) {
    const FileLoss loss = TryOrigin(*path, time_ns, task, mapping, origin);
    if (loss == FileLoss::kNone) {
      std::rotate(paths.begin(), path, path + 1);
      origin.paths = std::move(paths);
      return FileLoss::kNone;
    }
    if (*path == mapping.path) loss_at_own_path = loss;
  }

  if (mapping.inode == 0) return loss_at_own_path;
  const bool is_open_somewhere =
      TryHeldOrigin(time_ns, mapping, origin) || TryDescriptorsOfProcess(time_ns, task, mapping, origin);
  return is_open_somewhere ? FileLoss::kNone : loss_at_own_path;
}

bool FindOriginAt(const std::string& path, FileOrigin& origin) {
  return StatOrigin(path, origin) == FileLoss::kNone;
}

}  // namespace xprof
