// When a turn of a crowded run ends. No system calls.
//
// While the tracer is overrun, the threads that have counters stand in its queue and the others run freely.
// If the turn ended then, the counters would go to threads that have done their work already, and hardly
// anything would be counted. So such a turn begins again.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace xprof {

class CrowdedTurn {
 public:
  // Zero before the first turn.
  uint64_t end_ns() const { return end_ns_; }

  void Begin(uint64_t now_ns, uint64_t length_ns) {
    // A tracer may be overrun for good, and the others must still get their turns.
    constexpr uint64_t kMostLengths = 8;

    length_ns_ = length_ns;
    end_ns_ = now_ns + length_ns;
    latest_end_ns_ = now_ns + kMostLengths * length_ns;
  }

  // Of the `holder_count` threads that have counters, `waiting_count` have overflowed and not been served.
  void OnQueueSeen(uint64_t now_ns, size_t waiting_count, size_t holder_count) {
    constexpr size_t kToleratedParts = 4;

    const bool is_overrun = waiting_count > holder_count / kToleratedParts;
    if (is_overrun) end_ns_ = std::min(now_ns + length_ns_, latest_end_ns_);
  }

 private:
  uint64_t length_ns_ = 0;
  uint64_t end_ns_ = 0;
  uint64_t latest_end_ns_ = 0;
};

}  // namespace xprof
