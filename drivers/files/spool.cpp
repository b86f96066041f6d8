#include "drivers/files/spool.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace xprof {
namespace {

uint64_t InWholePages(uint64_t bytes) {
  const auto page_bytes = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  return (bytes + page_bytes - 1) / page_bytes * page_bytes;
}

// This works on every kernel, while fallocate needs Linux 3.5.
void PunchHole(int fd, uint64_t offset, uint64_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, static_cast<off_t>(offset));
  if (pages == MAP_FAILED) return;
  madvise(pages, bytes, MADV_REMOVE);
  munmap(pages, bytes);
}

}  // namespace

// The part of the file that holds one copy.
class Spool::Extent final : public ByteSource {
 public:
  Extent(Spool& spool, uint64_t offset, uint64_t size) : spool_(spool), offset_(offset), size_(size) {}
  Extent(const Extent&) = delete;
  Extent& operator=(const Extent&) = delete;
  ~Extent() override { spool_.Free(offset_, InWholePages(size_)); }

  uint64_t size() const override { return size_; }
  bool ReadAt(uint64_t offset, void* data, size_t count) const override {
    return Holds(offset, count) && spool_.file_->ReadAt(offset_ + offset, data, count);
  }

  bool FillFrom(const ByteSource& source) {
    constexpr uint64_t kBlockBytes = 128 << 10;
    std::vector<char> block(std::min(kBlockBytes, size_));
    for (uint64_t done = 0; done < size_; done += kBlockBytes) {
      const size_t count = std::min(kBlockBytes, size_ - done);
      if (!source.ReadAt(done, block.data(), count)) return false;
      const ssize_t written =
          pwrite(spool_.file_->fd(), block.data(), count, static_cast<off_t>(offset_ + done));
      if (written != static_cast<ssize_t>(count)) return false;
    }
    return true;
  }

 private:
  Spool& spool_;
  const uint64_t offset_;
  const uint64_t size_;
};

bool Spool::HasRoomFor(uint64_t bytes) const {
  const std::lock_guard<std::mutex> lock(mutex_);
  return Fits(bytes);
}

std::shared_ptr<const ByteSource> Spool::Copy(const ByteSource& source) {
  if (source.size() == 0) return nullptr;
  const std::shared_ptr<Extent> copy = Reserve(source.size());
  if (!copy || !copy->FillFrom(source)) return nullptr;
  return copy;
}

bool Spool::Fits(uint64_t bytes) const {
  return bytes <= capacity_bytes_ && reserved_bytes_ + InWholePages(bytes) <= capacity_bytes_;
}

std::shared_ptr<Spool::Extent> Spool::Reserve(uint64_t bytes) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (!Fits(bytes)) return nullptr;
  if (!file_) {
    UniqueFd fd = AnonymousFile();
    if (!fd) return nullptr;
    file_ = std::make_unique<FileSource>(std::move(fd), /*size=*/INT64_MAX);
  }

  // It takes the first gap that is large enough. Gaps need no memory, but 'ulimit -f' counts them.
  const uint64_t length = InWholePages(bytes);
  uint64_t offset = 0;
  for (const auto& extent : reserved_) {
    if (extent.first - offset >= length) break;
    offset = extent.first + extent.second;
  }
  reserved_[offset] = length;
  reserved_bytes_ += length;
  return std::make_shared<Extent>(*this, offset, bytes);
}

void Spool::Free(uint64_t offset, uint64_t bytes) {
  PunchHole(file_->fd(), offset, bytes);

  const std::lock_guard<std::mutex> lock(mutex_);
  reserved_.erase(offset);
  reserved_bytes_ -= bytes;
}

}  // namespace xprof
