// The waits that the kernel does not resume after a signal, and where they keep their timeouts.
#pragma once

#include <sys/syscall.h>

#include <cstddef>
#include <cstdint>

namespace xprof {

struct TimedCall {
  enum class Form : uint8_t {
    kMilliseconds,  // An int; negative for no timeout.
    kTimespec,      // A pointer; null for no timeout.
  };
  long number;
  size_t argument;
  Form form;
};

constexpr long kEpollPwait2 = 441;  // Linux 5.11, on every architecture.

constexpr TimedCall kTimedCalls[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, 3, TimedCall::Form::kMilliseconds},
#endif
    {SYS_epoll_pwait, 3, TimedCall::Form::kMilliseconds}, {kEpollPwait2, 3, TimedCall::Form::kTimespec},
    {SYS_rt_sigtimedwait, 2, TimedCall::Form::kTimespec}, {SYS_semtimedop, 3, TimedCall::Form::kTimespec},
    {SYS_io_getevents, 4, TimedCall::Form::kTimespec},
};

// Null for any other call.
inline const TimedCall* FindTimedCall(long number) {
  for (const TimedCall& timed : kTimedCalls) {
    if (timed.number == number) return &timed;
  }
  return nullptr;
}

}  // namespace xprof
