#include "drivers/tracee/syscall_timeout.h"

#include <algorithm>

#include "target/base/posix.h"

namespace xprof {

const TimedSystemCall* FindTimedSystemCall(long number) {
  for (const TimedSystemCall& timed : kTimedSystemCalls) {
    if (timed.number == number) return &timed;
  }
  return nullptr;
}

// An int is the lower half of its register, and the upper half may hold anything.
bool HasTimeout(TimeoutForm form, uint64_t argument) {
  if (form == TimeoutForm::kMilliseconds) return static_cast<int32_t>(argument) > 0;
  return argument != 0;
}

uint64_t RemainingMilliseconds(uint64_t argument, uint64_t elapsed_ns) {
  const uint64_t timeout_ms = static_cast<uint32_t>(argument);
  return timeout_ms - std::min(timeout_ms, elapsed_ns / kMillisecond);
}

// A timeout may be too long to fit in 64 bits of nanoseconds, so the two parts are subtracted apart.
timespec RemainingTimespec(timespec timeout, uint64_t elapsed_ns) {
  const timespec elapsed = ToTimespec(elapsed_ns);
  timeout.tv_sec -= elapsed.tv_sec;
  timeout.tv_nsec -= elapsed.tv_nsec;
  if (timeout.tv_nsec < 0) {
    timeout.tv_nsec += static_cast<long>(kSecond);
    --timeout.tv_sec;
  }
  return timeout.tv_sec < 0 ? timespec{} : timeout;
}

}  // namespace xprof
