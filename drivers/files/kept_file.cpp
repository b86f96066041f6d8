#include "drivers/files/kept_file.h"

#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>

namespace xprof {
namespace {

constexpr uint64_t kKeptPageBytes = 4096;
constexpr size_t kMostKeptPages = 64;

bool CrowdsDisk(const FileSource& file) {
  constexpr uint64_t kRoomyFactor = 16;
  struct statvfs disk {};
  return fstatvfs(file.fd(), &disk) == 0 && disk.f_blocks != 0 &&
         disk.f_bavail * disk.f_frsize < kRoomyFactor * file.size();
}

}  // namespace

KeptFile::KeptFile(FileOrigin origin, uint64_t offset, uint64_t size, Facts facts)
    : offset_(offset), size_(size), facts_(std::move(facts)), origin_(std::move(origin)) {}

bool KeptFile::ReadAt(uint64_t offset, void* data, size_t count) const {
  if (!Holds(offset, count)) return false;
  std::unique_lock<std::mutex> lock(mutex_);
  const auto copy = copy_;
  const bool is_held = held_ != nullptr;
  lock.unlock();
  if (copy) return copy->ReadAt(offset, data, count);
  if (is_held || count >= kKeptPageBytes) return ReadFromFile(offset, data, count);
  return ReadThroughPages(offset, static_cast<char*>(data), count);
}

bool KeptFile::ReadFromFile(uint64_t offset, void* data, size_t count) const {
  std::unique_lock<std::mutex> lock(mutex_);
  if (state_.loss != FileLoss::kNone && state_.loss != FileLoss::kNoDescriptors) return false;
  std::shared_ptr<FileSource> file = held_;
  const FileOrigin origin = file ? FileOrigin{origin_.status, {}} : origin_;
  lock.unlock();
  if (!file) file = origin.Open();
  const FileLoss loss = file ? FileLoss::kGone : LossOfErrno(errno);
  struct stat after {};
  if (file && file->ReadAt(offset_ + offset, data, count) && fstat(file->fd(), &after) == 0 &&
      origin.IsUnchangedIn(after)) {
    return true;
  }
  lock.lock();
  state_.loss = loss == FileLoss::kGone && was_refused_room_ ? FileLoss::kNoRoom : loss;
  return false;
}

bool KeptFile::ReadThroughPages(uint64_t offset, char* data, size_t count) const {
  for (size_t done = 0; done < count;) {
    const uint64_t start = (offset + done) / kKeptPageBytes * kKeptPageBytes;
    std::unique_lock<std::mutex> lock(mutex_);
    if (pages_.count(start) == 0) {
      lock.unlock();
      std::string page(std::min(kKeptPageBytes, size_ - start), '\0');
      if (!ReadFromFile(start, &page[0], page.size())) return false;
      lock.lock();
      if (pages_.size() == kMostKeptPages) pages_.clear();
      pages_[start] = std::move(page);
    }
    done += pages_[start].copy(data + done, count - done, offset + done - start);
  }
  return true;
}

LiveFile::State KeptFile::state() const {
  const Lock lock(mutex_);
  return state_;
}

void KeptFile::SetPaths(std::vector<std::string> paths) {
  const Lock lock(mutex_);
  origin_.paths = std::move(paths);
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
  const Lock lock(mutex_);
  copy_ = std::move(copy);
  held_.reset();
  state_ = {};
  state_.is_transient = true;
  state_.copied_bytes = size_;
}

void KeptFile::DropCopy() {
  const Lock lock(mutex_);
  copy_.reset();
  state_.copied_bytes = 0;
  was_refused_room_ = true;
}

void KeptFile::Hold(std::shared_ptr<FileSource> file) {
  const Lock lock(mutex_);
  held_ = std::move(file);
}

void KeptFile::Close() {
  const Lock lock(mutex_);
  held_.reset();
  was_refused_room_ = was_refused_room_ || state_.holds_deleted_file;
  state_.holds_deleted_file = false;
  state_.crowds_disk = false;
}

bool KeptFile::is_held() const {
  const Lock lock(mutex_);
  return held_ != nullptr;
}

bool KeptFile::CheckHeld() {
  const Lock lock(mutex_);
  if (!held_) return false;
  struct stat now {};
  if (fstat(held_->fd(), &now) != 0 || !origin_.IsUnchangedIn(now)) {
    held_.reset();
    state_.holds_deleted_file = false;
    state_.crowds_disk = false;
    state_.loss = was_refused_room_ ? FileLoss::kNoRoom : FileLoss::kGone;
    return false;
  }
  // The host would no longer find a file that was renamed.
  if (ChangeTimeNs(now) != ChangeTimeNs(origin_.status)) state_.is_transient = true;
  if (now.st_nlink > 0) return false;
  state_.is_transient = true;
  state_.crowds_disk = CrowdsDisk(*held_);
  return !std::exchange(state_.holds_deleted_file, true);
}

}  // namespace xprof
