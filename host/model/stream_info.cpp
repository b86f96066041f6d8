#include "host/model/stream_info.h"

#include <algorithm>

#include "host/model/arithmetic.h"

namespace xprof {

uint64_t StreamInfo::PausedNs() const {
  uint64_t sum_ns = 0;
  for (size_t index = 0; index < pauses.size(); ++index) {
    if (!pauses[index].is_paused) continue;
    const bool is_last = index + 1 == pauses.size();
    const uint64_t until_ns = is_last ? end.time_ns : std::min(end.time_ns, pauses[index + 1].time_ns);
    sum_ns += SaturatingSubtract(until_ns, pauses[index].time_ns);
  }
  return sum_ns;
}

uint64_t StreamInfo::ToResultClock(uint64_t stream_time_ns) const {
  return SaturatingSubtract(stream_time_ns, start.time_ns) + delay_ns;
}

uint64_t StreamInfo::FromResultClock(uint64_t result_time_ns) const {
  if (result_time_ns <= delay_ns) return 0;
  return SaturatingAdd(start.time_ns, result_time_ns - delay_ns);
}

}  // namespace xprof
