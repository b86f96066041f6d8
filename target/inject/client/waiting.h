// How code inside the app waits: never without a limit, and without a trace that the app could see.
#pragma once

#include <pthread.h>

#include <csignal>
#include <cstdint>

#include "target/base/posix.h"

namespace xprof {
namespace tracer {

// The longest wait for one answer of the agent, or for one free slot of the ring. It is long enough for an
// agent that is starved of CPU. docs/inside-the-app.md states it.
constexpr uint64_t kAgentTimeoutNs = 10 * kSecond;

// A time limit that does not run out while the process is stopped, as by Ctrl-Z or a debugger. It starts at
// the first question, so making one costs nothing. Safe in a signal handler.
class WaitBudget {
 public:
  // A caller must sleep no longer than this between two calls of HasTimeLeft().
  static constexpr uint64_t kLongestSleepNs = 100 * kMillisecond;

  explicit WaitBudget(uint64_t limit_ns) : left_ns_(limit_ns) {}

  bool HasTimeLeft() { return HasTimeLeftAt(NowNs()); }
  bool HasTimeLeftAt(uint64_t now_ns);

  // Returns false, without sleeping, when no time is left.
  bool SleepBriefly();

 private:
  uint64_t left_ns_;
  uint64_t last_check_ns_ = 0;  // Zero before the first check.
};

// While one exists, our system calls neither change the app's errno nor let the app's thread be cancelled.
class InvisibleSystemCalls {
 public:
  InvisibleSystemCalls();
  InvisibleSystemCalls(const InvisibleSystemCalls&) = delete;
  InvisibleSystemCalls& operator=(const InvisibleSystemCalls&) = delete;
  ~InvisibleSystemCalls();

 private:
  int saved_errno_;
  int saved_cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

// While one exists, the app's signal handlers do not run on this thread. It covers steps for which a handler
// that makes a traced call would have to wait.
class BlockedSignals {
 public:
  BlockedSignals();
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals();

 private:
  sigset_t saved_mask_{};
};

// A mutex that knows its owner. Lock it with a BoundedLock.
struct CheckedMutex {
  pthread_mutex_t native = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
};

// A lock that fails instead of waiting for ever. It fails at once if this thread holds the mutex already, as
// it may when a runtime calls back into the app, or when a signal handler calls exit.
class BoundedLock {
 public:
  explicit BoundedLock(CheckedMutex& mutex, uint64_t timeout_ns = kAgentTimeoutNs);
  BoundedLock(const BoundedLock&) = delete;
  BoundedLock& operator=(const BoundedLock&) = delete;
  ~BoundedLock();

  bool is_held() const { return held_ != nullptr; }

 private:
  CheckedMutex* held_ = nullptr;
};

}  // namespace tracer
}  // namespace xprof
