#include "host/model/stream_info.h"

#include <algorithm>
#include <numeric>

#include "host/model/arithmetic.h"

namespace xprof {

StreamTotal StreamInfo::TotalOf(MetricIndex metric) const {
  const auto found = totals.find(metric);
  return found != totals.end() ? found->second : StreamTotal();
}

std::vector<TimeRange> StreamInfo::PausedRanges() const {
  std::vector<TimeRange> ranges;
  for (size_t index = 0; index < pauses.size(); ++index) {
    if (!pauses[index].is_paused) continue;
    const bool is_last = index + 1 == pauses.size();
    const uint64_t until_ns = is_last ? end.time_ns : std::min(end.time_ns, pauses[index + 1].time_ns);
    ranges.push_back({.from_ns = ToResultClock(pauses[index].time_ns), .until_ns = ToResultClock(until_ns)});
  }
  return ranges;
}

uint64_t StreamInfo::PausedNs() const {
  uint64_t sum_ns = 0;
  for (const TimeRange& range : PausedRanges()) sum_ns += SaturatingSubtract(range.until_ns, range.from_ns);
  return sum_ns;
}

uint64_t StreamInfo::ToResultClock(uint64_t stream_time_ns) const {
  if (clock_map.empty()) return SaturatingSubtract(stream_time_ns, start.time_ns) + delay_ns;
  return SaturatingSubtract(clock_map.ToUnixNs(stream_time_ns), start.unix_ns) + delay_ns;
}

uint64_t StreamInfo::FromResultClock(uint64_t result_time_ns) const {
  if (result_time_ns <= delay_ns) return 0;
  if (clock_map.empty()) return SaturatingAdd(start.time_ns, result_time_ns - delay_ns);

  // The map rounds, so only a search agrees with it to the nanosecond.
  uint64_t too_early_ns = start.time_ns;
  uint64_t late_enough_ns = UINT64_MAX;
  while (late_enough_ns - too_early_ns > 1) {
    const uint64_t middle_ns = std::midpoint(too_early_ns, late_enough_ns);
    if (ToResultClock(middle_ns) < result_time_ns) {
      too_early_ns = middle_ns;
    } else {
      late_enough_ns = middle_ns;
    }
  }
  return late_enough_ns;
}

}  // namespace xprof
