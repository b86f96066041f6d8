#include "target/inject/client/waiting.h"

#include <algorithm>
#include <cerrno>
#include <ctime>

namespace xprof {
namespace tracer {

bool WaitBudget::HasTimeLeftAt(uint64_t now_ns) {
  // If more time than this has passed between two checks, the process was not running for the rest.
  constexpr uint64_t kLongestStepNs = 5 * kLongestSleepNs;

  if (last_check_ns_ != 0) left_ns_ -= std::min({now_ns - last_check_ns_, kLongestStepNs, left_ns_});
  last_check_ns_ = now_ns;
  return left_ns_ > 0;
}

bool WaitBudget::SleepBriefly() {
  constexpr uint64_t kSleepNs = 200 * kMicrosecond;
  if (!HasTimeLeft()) return false;

  const InvisibleSystemCalls invisible;
  const timespec length = ToTimespec(kSleepNs);
  nanosleep(&length, /*remaining=*/nullptr);
  return true;
}

InvisibleSystemCalls::InvisibleSystemCalls() : saved_errno_(errno) {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved_cancel_state_);
}

InvisibleSystemCalls::~InvisibleSystemCalls() {
  pthread_setcancelstate(saved_cancel_state_, /*oldstate=*/nullptr);
  errno = saved_errno_;
}

BlockedSignals::BlockedSignals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &saved_mask_);
}

BlockedSignals::~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &saved_mask_, /*oldmask=*/nullptr); }

BoundedLock::BoundedLock(CheckedMutex& mutex, uint64_t timeout_ns) {
  // If this thread is the owner, the first attempt gives EBUSY and the second EDEADLK.
  int error = pthread_mutex_trylock(&mutex.native);
  WaitBudget budget(timeout_ns);
  while ((error == EBUSY || error == ETIMEDOUT) && budget.HasTimeLeft()) {
    const timespec deadline = ToTimespec(NowNs(CLOCK_REALTIME) + WaitBudget::kLongestSleepNs);
    error = pthread_mutex_timedlock(&mutex.native, &deadline);
  }
  if (error == 0) held_ = &mutex;
}

BoundedLock::~BoundedLock() {
  if (held_ != nullptr) pthread_mutex_unlock(&held_->native);
}

}  // namespace tracer
}  // namespace xprof
