#include "drivers/deep_stacks/stop_trigger.h"

#include <sys/ioctl.h>

#include <csignal>

#include "drivers/perf_event/perf_event.h"

namespace xprof {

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

void PerfStopTrigger::Close() {
  EndOverflowSignals(event_);
  event_.Reset();
}

}  // namespace xprof
