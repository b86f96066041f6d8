#include "target/inject/client/waiting.h"

#include <algorithm>
#include <cerrno>
#include <stdexcept>

namespace xprof {

bool Patience::IsLeft() {
  constexpr uint64_t kLongestStepNs = 5 * kSliceNs;  // After a longer one, we were not running.
  const uint64_t now_ns = NowNs();
  if (last_ns_ != 0) left_ns_ -= std::min({now_ns - last_ns_, kLongestStepNs, left_ns_});
  last_ns_ = now_ns;
  return left_ns_ > 0;
}

bool Patience::Nap() {
  if (!IsLeft()) return false;
  const InvisibleCalls invisible;
  const timespec moment = ToTimespec(200 * kMicrosecond);
  nanosleep(&moment, nullptr);
  return true;
}

InvisibleCalls::InvisibleCalls() : errno_(errno) {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
}

InvisibleCalls::~InvisibleCalls() {
  pthread_setcancelstate(cancel_state_, nullptr);
  errno = errno_;
}

HeldSignals::HeldSignals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask_before_);
}

HeldSignals::~HeldSignals() { pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr); }

BoundedLock::BoundedLock(CheckedMutex& mutex, uint64_t patience_ns) {
  int error = pthread_mutex_trylock(&mutex.native);
  for (Patience patience(patience_ns); (error == EBUSY || error == ETIMEDOUT) && patience.IsLeft();) {
    const timespec deadline = ToTimespec(NowNs(CLOCK_REALTIME) + Patience::kSliceNs);
    error = pthread_mutex_timedlock(&mutex.native, &deadline);
  }
  if (error == 0) held_ = &mutex;
}

BoundedLock::~BoundedLock() {
  if (held_ != nullptr) pthread_mutex_unlock(&held_->native);
}

void BoundedLock::ThrowUnlessHeld() const {
  if (held_ == nullptr)
    throw std::runtime_error("a traced call was interrupted, and another was made meanwhile");
}

}  // namespace xprof
