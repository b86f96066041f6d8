#include "drivers/files/spool.h"

#include <sys/mman.h>

#include <algorithm>
#include <vector>

namespace xprof {
namespace {

uint64_t InWholePages(uint64_t bytes) {
  const auto page = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  return (bytes + page - 1) / page * page;
}

}  // namespace

class Spool::Extent final : public ByteSource {
 public:
  Extent(Spool& spool, uint64_t offset, uint64_t size) : spool_(spool), offset_(offset), size_(size) {}
  Extent(const Extent&) = delete;
  Extent& operator=(const Extent&) = delete;
  ~Extent() override { spool_.Free(offset_); }

  uint64_t size() const override { return size_; }
  bool ReadAt(uint64_t offset, void* data, size_t count) const override {
    return Holds(offset, count) && spool_.file_->ReadAt(offset_ + offset, data, count);
  }

 private:
  Spool& spool_;
  const uint64_t offset_;
  const uint64_t size_;
};

bool Spool::HasRoomFor(uint64_t bytes) const {
  const std::lock_guard<std::mutex> lock(mutex_);
  return bytes <= capacity_bytes_ && reserved_bytes_ + InWholePages(bytes) <= capacity_bytes_;
}

std::shared_ptr<const ByteSource> Spool::Copy(const ByteSource& source) {
  constexpr uint64_t kBlockBytes = 128 << 10;
  uint64_t start = 0;
  if (source.size() == 0 || !HasRoomFor(source.size()) || !Reserve(InWholePages(source.size()), start))
    return nullptr;
  auto copy = std::make_shared<Extent>(*this, start, source.size());
  std::vector<char> block(std::min(kBlockBytes, source.size()));
  for (uint64_t done = 0; done < source.size(); done += kBlockBytes) {
    const size_t count = std::min(kBlockBytes, source.size() - done);
    if (!source.ReadAt(done, block.data(), count)) return nullptr;
    const ssize_t written = pwrite(file_->fd(), block.data(), count, static_cast<off_t>(start + done));
    if (written != static_cast<ssize_t>(count)) return nullptr;
  }
  return copy;
}

// The first gap that is large enough. Gaps take no memory, but 'ulimit -f' counts them.
bool Spool::Reserve(uint64_t bytes, uint64_t& offset) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (!file_) {
    UniqueFd fd = AnonymousFile();
    if (!fd) return false;
    file_ = std::make_unique<FileSource>(std::move(fd), INT64_MAX);
  }
  offset = 0;
  for (const auto& extent : reserved_) {
    if (extent.first - offset >= bytes) break;
    offset = extent.first + extent.second;
  }
  reserved_[offset] = bytes;
  reserved_bytes_ += bytes;
  return true;
}

void Spool::Free(uint64_t offset) {
  const std::lock_guard<std::mutex> lock(mutex_);
  const uint64_t bytes = reserved_.at(offset);
  // This punches a hole on every kernel, while fallocate needs Linux 3.5.
  void* pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_->fd(), static_cast<off_t>(offset));
  if (pages != MAP_FAILED) {
    madvise(pages, bytes, MADV_REMOVE);
    munmap(pages, bytes);
  }
  reserved_.erase(offset);
  reserved_bytes_ -= bytes;
}

}  // namespace xprof
