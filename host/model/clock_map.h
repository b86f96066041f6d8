// From a stream's clock to the host's wall clock, by the pairs that the host took during the run.
#pragma once

#include <cstdint>
#include <vector>

#include "target/format/records.h"

namespace xprof {

// It joins the best pairs by straight lines, so it follows a clock that drifts. Before the first and after
// the last, both clocks are taken to run alike.
class ClockMap {
 public:
  ClockMap() = default;
  // The pairs are in the order in which they were taken. One that goes back on either clock is left out.
  explicit ClockMap(const std::vector<ClockPairRecord>& pairs);

  bool empty() const { return pairs_.empty(); }
  // It never falls as the time rises. The map must not be empty.
  uint64_t ToUnixNs(uint64_t stream_time_ns) const;
  // The most by which a time is off, however unevenly the link delays the two ways. It holds if the clocks
  // run steadily from one pair to the next.
  uint64_t error_ns() const { return error_ns_; }

 private:
  std::vector<ClockPairRecord> pairs_;
  uint64_t error_ns_ = 0;
};

}  // namespace xprof
