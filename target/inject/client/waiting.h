// How code inside the app waits: never without a bound, and without a trace that the app could see.
#pragma once

#include <pthread.h>

#include <csignal>
#include <cstdint>

#include "target/base/posix.h"

namespace xprof {

// For any one answer or free slot. docs/inside-the-app.md states it.
constexpr uint64_t kAgentPatienceNs = 10 * kSecond;

// A time limit that does not run out while the process is stopped, as by Ctrl-Z or a debugger. Safe in a
// signal handler.
class Patience {
 public:
  // The longest that a caller should sleep between two calls of IsLeft.
  static constexpr uint64_t kSliceNs = 100 * kMillisecond;

  explicit Patience(uint64_t limit_ns) : left_ns_(limit_ns) {}

  bool IsLeft();
  // Sleeps a moment, unless no patience is left.
  bool Nap();

 private:
  uint64_t left_ns_;
  uint64_t last_ns_ = 0;  // Zero before the first wait.
};

// Our system calls must not change the app's errno, nor be where a thread of the app is cancelled.
class InvisibleCalls {
 public:
  InvisibleCalls();
  InvisibleCalls(const InvisibleCalls&) = delete;
  InvisibleCalls& operator=(const InvisibleCalls&) = delete;
  ~InvisibleCalls();

 private:
  int errno_;
  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

// Keeps the app's signal handlers from running on this thread, where one that is traced would wait for it.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

 private:
  sigset_t mask_before_{};
};

// To be locked by a BoundedLock.
struct CheckedMutex {
  pthread_mutex_t native = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
};

// Fails instead of waiting for ever. It fails at once if this thread holds the mutex already, as it may when
// a runtime calls back into the app, or when a signal handler calls exit.
class BoundedLock {
 public:
  explicit BoundedLock(CheckedMutex& mutex, uint64_t patience_ns = kAgentPatienceNs);
  BoundedLock(const BoundedLock&) = delete;
  BoundedLock& operator=(const BoundedLock&) = delete;
  ~BoundedLock();

  explicit operator bool() const { return held_ != nullptr; }
  void ThrowUnlessHeld() const;

 private:
  CheckedMutex* held_ = nullptr;
};

}  // namespace xprof
