// Decides when the ptrace driver may send a watched thread its next direct signal. No system calls.
//
// On a slow or crowded target a stop outlasts the time between two ticks, so a tick is due the moment that
// the thread is resumed. A signal at each of those would keep the thread from ever getting any further.
#pragma once

#include <cstdint>

#include "target/base/posix.h"

namespace xprof {

class SignalPacing {
 public:
  bool AllowsSignal(uint64_t now_ns) const { return !is_returning_to_system_call_ && now_ns >= earliest_ns_; }

  // The thread has been sent back to a system call that a signal crossed. It runs none of its own code on the
  // way, so another signal could only put that call off again.
  void OnSystemCallPostponed() { is_returning_to_system_call_ = true; }

  // The app's handler runs first, and may take long or never return.
  void OnNoticedSignal() { is_returning_to_system_call_ = false; }

  void OnSystemCallEntry() { *this = SignalPacing(); }

  void OnSample(uint64_t end_ns) {
    pause_ns_ = kShortestPauseNs;
    earliest_ns_ = end_ns + pause_ns_;
  }

  // A signal has found the thread where its last system call left it. We cannot know how long it waits for a
  // CPU, so the pause doubles until it is long enough.
  void OnFoundUnmoved(uint64_t now_ns) {
    earliest_ns_ = now_ns + pause_ns_;
    pause_ns_ *= 2;
  }

 private:
  static constexpr uint64_t kShortestPauseNs = 100 * kMicrosecond;

  bool is_returning_to_system_call_ = false;
  uint64_t earliest_ns_ = 0;
  uint64_t pause_ns_ = kShortestPauseNs;
};

}  // namespace xprof
