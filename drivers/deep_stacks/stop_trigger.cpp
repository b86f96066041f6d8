#include "drivers/deep_stacks/stop_trigger.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <csignal>

#include "drivers/perf_event/perf_event.h"

namespace xprof {

bool SignalOnOverflow(const UniqueFd& event, pid_t tid, int signal) {
  const f_owner_ex owner{F_OWNER_TID, tid};
  if (fcntl(event.get(), F_SETOWN_EX, &owner) != 0) return false;
  if (fcntl(event.get(), F_SETSIG, signal) != 0) return false;
  return fcntl(event.get(), F_SETFL, O_ASYNC) == 0;
}

bool PerfStopTrigger::Open(pid_t tid) {
  event_ = OpenPerfEvent(attr_, tid, kAnyCpu);
  descriptor_ = event_.get();
  return event_ && SignalOnOverflow(event_, tid, SIGSTOP);
}

void PerfStopTrigger::Arm() {
  constexpr int kOverflows = 1;  // After these the kernel disables the event.
  ioctl(event_.get(), perf::kIocRefresh, kOverflows);
}

uint64_t PerfStopTrigger::ReadRunTimeNs() { return ReadEventCounts(event_.get()).enabled_ns; }

}  // namespace xprof
