#include "drivers/files/kept_file.h"

#include <sys/statvfs.h>

#include <algorithm>
#include <utility>

namespace xprof {
namespace {

constexpr uint64_t kCachedPageBytes = 4096;
constexpr size_t kMostCachedPages = 64;

// Whether the app is likely to miss the space that this deleted file takes.
bool CrowdsDisk(const FileSource& file) {
  constexpr uint64_t kRoomyFactor = 16;
  struct statvfs disk {};
  if (fstatvfs(file.fd(), &disk) != 0) return false;
  const bool has_size = disk.f_blocks != 0;  // The file system of memfds has none.
  return has_size && disk.f_bavail * disk.f_frsize < kRoomyFactor * file.size();
}

}  // namespace

KeptFile::KeptFile(FileOrigin origin, uint64_t offset, uint64_t size, Facts facts)
    : offset_(offset),
      size_(size),
      facts_(std::move(facts)),
      version_{origin.status, /*paths=*/{}},
      paths_(std::move(origin.paths)) {}

bool KeptFile::ReadAt(uint64_t offset, void* data, size_t count) const {
  if (!Holds(offset, count)) return false;

  std::shared_ptr<const ByteSource> copy;
  bool has_descriptor = false;
  {
    const Lock lock(mutex_);
    copy = copy_;
    has_descriptor = held_ != nullptr;
  }
  if (copy) return copy->ReadAt(offset, data, count);
  if (has_descriptor || count >= kCachedPageBytes) return ReadFromFile(offset, data, count);
  return ReadThroughPages(offset, static_cast<char*>(data), count);
}

bool KeptFile::ReadFromFile(uint64_t offset, void* data, size_t count) const {
  OpenedFile opened;
  FileOrigin origin = version_;
  {
    const Lock lock(mutex_);
    const bool may_recover = state_.loss == FileLoss::kNone || state_.loss == FileLoss::kNoDescriptors;
    if (!may_recover) return false;
    opened.file = held_;
    if (!held_) origin.paths = paths_;
  }
  if (!opened.file) opened = origin.Open();

  // The check comes after the read, to catch a write in the middle of it.
  struct stat after {};
  const bool is_read = opened.file && opened.file->ReadAt(offset_ + offset, data, count);
  if (is_read && fstat(opened.file->fd(), &after) == 0 && version_.IsUnchangedIn(after)) return true;

  const Lock lock(mutex_);
  SetLoss(opened.file ? FileLoss::kGone : opened.loss);
  return false;
}

bool KeptFile::ReadThroughPages(uint64_t offset, char* data, size_t count) const {
  size_t done = 0;
  while (done < count) {
    const uint64_t offset_in_page = (offset + done) % kCachedPageBytes;
    const std::shared_ptr<const std::string> page = PageAt(offset + done - offset_in_page);
    if (!page) return false;
    done += page->copy(data + done, count - done, offset_in_page);
  }
  return true;
}

std::shared_ptr<const std::string> KeptFile::PageAt(uint64_t page_offset) const {
  {
    const Lock lock(mutex_);
    const auto cached = pages_.find(page_offset);
    if (cached != pages_.end()) return cached->second;
  }
  const auto page = std::make_shared<std::string>(std::min(kCachedPageBytes, size_ - page_offset), '\0');
  if (!ReadFromFile(page_offset, &(*page)[0], page->size())) return nullptr;

  const Lock lock(mutex_);
  if (pages_.size() >= kMostCachedPages) pages_.clear();
  pages_[page_offset] = page;
  return page;
}

LiveFile::State KeptFile::state() const {
  const Lock lock(mutex_);
  return state_;
}

void KeptFile::SetPaths(std::vector<std::string> paths) {
  const Lock lock(mutex_);
  paths_ = std::move(paths);
}

void KeptFile::MarkTransient() {
  const Lock lock(mutex_);
  state_.is_transient = true;
}

void KeptFile::MarkRefusedRoom() {
  const Lock lock(mutex_);
  was_refused_room_ = true;
}

void KeptFile::SetCopy(std::shared_ptr<const ByteSource> copy) {
  std::shared_ptr<FileSource> closed_after_unlocking;
  const Lock lock(mutex_);
  closed_after_unlocking.swap(held_);
  copy_ = std::move(copy);
  state_ = {};
  state_.is_transient = true;
  state_.copied_bytes = size_;
}

void KeptFile::DropCopy() {
  std::shared_ptr<const ByteSource> freed_after_unlocking;
  const Lock lock(mutex_);
  freed_after_unlocking.swap(copy_);
  state_.copied_bytes = 0;
  was_refused_room_ = true;
}

void KeptFile::Hold(std::shared_ptr<FileSource> file) {
  const Lock lock(mutex_);
  held_ = std::move(file);
}

void KeptFile::Close() {
  std::shared_ptr<FileSource> closed_after_unlocking;
  const Lock lock(mutex_);
  closed_after_unlocking = held_;
  if (state_.holds_deleted_file) was_refused_room_ = true;
  ForgetDescriptor();
}

bool KeptFile::is_held() const {
  const Lock lock(mutex_);
  return held_ != nullptr;
}

KeptFile::HeldFileNews KeptFile::CheckHeld() {
  std::shared_ptr<FileSource> file;
  {
    const Lock lock(mutex_);
    file = held_;
  }
  if (!file) return HeldFileNews::kNone;
  struct stat now {};
  const bool is_unchanged = fstat(file->fd(), &now) == 0 && version_.IsUnchangedIn(now);
  const bool is_deleted = is_unchanged && now.st_nlink == 0;
  const bool crowds_disk = is_deleted && CrowdsDisk(*file);

  const Lock lock(mutex_);
  if (held_ != file) return HeldFileNews::kNone;  // Another thread has copied or closed it meanwhile.
  if (!is_unchanged) {
    ForgetDescriptor();
    SetLoss(FileLoss::kGone);
    return HeldFileNews::kOverwritten;
  }

  // The host would no longer find a file that was renamed.
  const bool may_be_renamed = ChangeTimeNs(now) != ChangeTimeNs(version_.status);
  if (may_be_renamed || is_deleted) state_.is_transient = true;
  if (!is_deleted) return HeldFileNews::kNone;

  const bool was_deleted_before = state_.holds_deleted_file;
  state_.holds_deleted_file = true;
  state_.crowds_disk = crowds_disk;
  return was_deleted_before ? HeldFileNews::kNone : HeldFileNews::kDeleted;
}

void KeptFile::SetLoss(FileLoss loss) const {
  state_.loss = loss == FileLoss::kGone && was_refused_room_ ? FileLoss::kNoRoom : loss;
}

void KeptFile::ForgetDescriptor() {
  held_.reset();
  state_.holds_deleted_file = false;
  state_.crowds_disk = false;
}

}  // namespace xprof
