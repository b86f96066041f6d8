// Ties the clock of an OpenCL queue to the host's.
#pragma once

#include <algorithm>
#include <cstdint>

#include "target/inject/abi/trace_ring.h"

namespace xprof::tracer {

// Every runtime has a clock of its own. But a command's "queued" time lies within the call that enqueued it,
// so each command bounds the offset between the two clocks. The offset moves no more than those bounds
// demand, which keeps the commands of a queue in order and follows a drift.
class QueueClock {
 public:
  // When the command started, on the host's clock. Both other times are on the runtime's.
  uint64_t HostTimeOfStart(const TraceEvent& call, uint64_t queued_ns, uint64_t start_ns) {
    const auto least_offset_ns = static_cast<int64_t>(call.call_start_ns - queued_ns);
    const auto most_offset_ns = static_cast<int64_t>(call.call_end_ns - queued_ns);
    offset_ns_ = std::clamp(offset_ns_, least_offset_ns, most_offset_ns);
    return std::max(start_ns, queued_ns) + static_cast<uint64_t>(offset_ns_);
  }

 private:
  int64_t offset_ns_ = 0;  // The host's time less the runtime's.
};

}  // namespace xprof::tracer
