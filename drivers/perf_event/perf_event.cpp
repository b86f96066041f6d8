#include "drivers/perf_event/perf_event.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

namespace xprof {

UniqueFd OpenPerfEvent(const perf::Attr& attr, pid_t pid, int cpu, int leader) {
  perf::Attr copy = attr;  // A kernel that refuses the size writes its own into the struct.
  UniqueFd fd(static_cast<int>(syscall(SYS_perf_event_open, &copy, pid, cpu, leader, 0)));
  if (fd) fcntl(fd.get(), F_SETFD, FD_CLOEXEC);  // The open flag for this needs Linux 3.14.
  return fd;
}

EventCounts ReadEventCounts(int fd) {
  EventCounts counts;
  return read(fd, &counts, sizeof counts) > 0 ? counts : EventCounts();
}

size_t PageBytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

std::unique_ptr<PerfRing> PerfRing::Map(int fd, size_t data_bytes) {
  // Populated, or a slow target would spend the fast start on page faults, and lose samples.
  void* mapping =
      mmap(nullptr, PageBytes() + data_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
  return mapping == MAP_FAILED ? nullptr
                               : std::make_unique<PerfRing>(static_cast<char*>(mapping), data_bytes);
}

PerfRing::~PerfRing() { munmap(mapping_, PageBytes() + size_); }

ByteReader PerfRing::Contiguous(uint64_t position, size_t count) {
  const size_t start = position & (size_ - 1);
  if (start + count <= size_) return {data_ + start, count};
  unwrapped_.assign(data_ + start, size_ - start);
  unwrapped_.append(data_, start + count - size_);
  return ByteReader(unwrapped_);
}

}  // namespace xprof
