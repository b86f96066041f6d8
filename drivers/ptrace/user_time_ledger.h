// Keeps a thread's samples level with the user time that it really had.
//
// The sampling timer counts the kernel's ticks that find the thread running. On a crowded CPU, a thread that
// makes system calls is mostly switched out between two ticks, so the timer misses much of its time. The user
// time in /proc does not, because the kernel scales it to the exact run time.
#pragma once

#include <algorithm>
#include <cstdint>

namespace xprof {

class UserTimeLedger {
 public:
  // Time from longer ago may belong to other code, so it is left unsampled and reported as such.
  static constexpr uint64_t kMostIntervalsInSample = 8;

  UserTimeLedger() = default;
  explicit UserTimeLedger(uint64_t earlier_user_ns) : settled_ns_(earlier_user_ns) {}

  // What a sample of the timer stands for, when the timer has counted `ticked_ns` since the last one.
  uint64_t WeightOf(uint64_t ticked_ns, uint64_t interval_ns, uint64_t user_ns) const {
    const uint64_t owed_ns = user_ns > settled_ns_ ? user_ns - settled_ns_ : 0;
    return std::max(ticked_ns, std::min(owed_ns, kMostIntervalsInSample * interval_ns));
  }

  // The user time that the sample leaves uncovered is written off.
  void OnSample(uint64_t weight_ns, uint64_t user_ns) {
    settled_ns_ = std::max(settled_ns_ + weight_ns, user_ns);
  }

 private:
  uint64_t settled_ns_ = 0;  // The user time up to here is charged to samples, or written off.
};

}  // namespace xprof
