#include "drivers/perf_event/perf_event.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace xprof {

UniqueFd OpenPerfEvent(const perf::Attr& attr, pid_t tid, int cpu, int leader) {
  perf::Attr copy = attr;  // A kernel that refuses the size writes its own into the struct.
  UniqueFd fd(static_cast<int>(syscall(SYS_perf_event_open, &copy, tid, cpu, leader, /*flags=*/0)));
  if (fd) fcntl(fd.get(), F_SETFD, FD_CLOEXEC);  // The open flag for this needs Linux 3.14.
  return fd;
}

EventCounts ReadEventCounts(int fd) {
  EventCounts counts;
  // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): reading a counter never waits for data.
  if (read(fd, &counts, sizeof counts) <= 0) return {};
  return counts;
}

}  // namespace xprof
