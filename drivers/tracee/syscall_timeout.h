// The waits that the kernel does not resume after a signal, and where they keep their timeouts.
#pragma once

#include <sys/syscall.h>

#include <cstddef>
#include <cstdint>
#include <ctime>

namespace xprof {

enum class TimeoutForm : uint8_t {
  kMilliseconds,  // An int, which is negative for no timeout.
  kTimespec,      // A pointer, which is null for no timeout.
};

struct TimedSystemCall {
  long number;
  size_t timeout_argument;
  TimeoutForm form;
};

// Old headers lack it. System calls since Linux 5.1 have the same number on every instruction set.
constexpr long kEpollPwait2 = 441;

constexpr TimedSystemCall kTimedSystemCalls[] = {
#ifdef SYS_epoll_wait  // Newer ports of Linux have only epoll_pwait.
    {SYS_epoll_wait, /*timeout_argument=*/3, TimeoutForm::kMilliseconds},
#endif
    {SYS_epoll_pwait, /*timeout_argument=*/3, TimeoutForm::kMilliseconds},
    {kEpollPwait2, /*timeout_argument=*/3, TimeoutForm::kTimespec},
    {SYS_rt_sigtimedwait, /*timeout_argument=*/2, TimeoutForm::kTimespec},
    {SYS_semtimedop, /*timeout_argument=*/3, TimeoutForm::kTimespec},
    {SYS_io_getevents, /*timeout_argument=*/4, TimeoutForm::kTimespec},
};

// Null for any other system call.
const TimedSystemCall* FindTimedSystemCall(long number);

// Whether this value of the timeout's argument sets a limit that could begin anew.
bool HasTimeout(TimeoutForm form, uint64_t argument);

// What is left of a timeout, and never less than nothing. Milliseconds round up, so no wait ends early.
uint64_t RemainingMilliseconds(uint64_t argument, uint64_t elapsed_ns);
timespec RemainingTimespec(timespec timeout, uint64_t elapsed_ns);

}  // namespace xprof
