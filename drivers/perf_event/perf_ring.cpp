#include "drivers/perf_event/perf_ring.h"

#include <sys/mman.h>
#include <unistd.h>

namespace xprof {

size_t PageBytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

std::unique_ptr<PerfRing> PerfRing::Map(int fd, size_t data_bytes) {
  // It is populated, or a slow target would spend the fast phase on page faults, and lose samples.
  void* mapping =
      mmap(nullptr, PageBytes() + data_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd,
           /*offset=*/0);
  if (mapping == MAP_FAILED) return nullptr;
  return std::make_unique<PerfRing>(static_cast<char*>(mapping), data_bytes);
}

PerfRing::PerfRing(char* mapping, size_t data_bytes)
    : mapping_(mapping),
      positions_(reinterpret_cast<perf::RingPositions*>(mapping + perf::kRingPositionsOffset)),
      data_(mapping + PageBytes()),
      size_(data_bytes) {}

PerfRing::~PerfRing() { munmap(mapping_, PageBytes() + size_); }

ByteReader PerfRing::ContiguousBytes(uint64_t position, size_t count) {
  const size_t start = position & (size_ - 1);
  if (start + count <= size_) return {data_ + start, count};

  unwrapped_.assign(data_ + start, size_ - start);
  unwrapped_.append(data_, start + count - size_);
  return ByteReader(unwrapped_);
}

}  // namespace xprof
