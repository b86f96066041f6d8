#include "drivers/perf_event/perf_event.h"

#include <fcntl.h>
#include <sys/ioctl.h>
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

void AddEventCounts(const EventCounts& part, EventCounts& sum) {
  sum.value += part.value;
  sum.enabled_ns += part.enabled_ns;
  sum.running_ns += part.running_ns;
  sum.lost += part.lost;
}

void EnableEvent(const UniqueFd& event) {
  if (event) ioctl(event.get(), perf::kIocEnable, /*flags=*/0);
}

void DisableEvent(const UniqueFd& event) {
  if (event) ioctl(event.get(), perf::kIocDisable, /*flags=*/0);
}

void ChangePeriod(const UniqueFd& event, uint64_t period) {
  constexpr unsigned long kIocPeriod = _IOW('$', 4, uint64_t);
  ioctl(event.get(), kIocPeriod, &period);
}

bool RedirectRecords(const UniqueFd& event, int event_with_ring) {
  return ioctl(event.get(), perf::kIocSetOutput, event_with_ring) == 0;
}

bool SignalOnOverflow(const UniqueFd& event, pid_t tid, int signal) {
  const f_owner_ex owner{F_OWNER_TID, tid};
  if (fcntl(event.get(), F_SETOWN_EX, &owner) != 0) return false;
  if (fcntl(event.get(), F_SETSIG, signal) != 0) return false;
  return fcntl(event.get(), F_SETFL, O_ASYNC) == 0;
}

// The kernel takes O_ASYNC off a file under the lock that it holds while it sends that file's signal.
void EndOverflowSignals(const UniqueFd& event) {
  if (event) fcntl(event.get(), F_SETFL, /*flags=*/0);
}

}  // namespace xprof
