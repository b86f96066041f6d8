#include "host/model/time_ranges.h"

#include <algorithm>

namespace xprof {

TimeRanges::TimeRanges(std::vector<TimeRange> ranges) {
  std::ranges::sort(ranges, {}, &TimeRange::from_ns);
  for (const TimeRange& range : ranges) {
    if (range.from_ns >= range.until_ns) continue;
    if (ranges_.empty() || range.from_ns > ranges_.back().until_ns) {
      ranges_.push_back(range);
    } else {
      ranges_.back().until_ns = std::max(ranges_.back().until_ns, range.until_ns);
    }
  }
}

uint64_t TimeRanges::LengthNs() const {
  uint64_t length_ns = 0;
  for (const TimeRange& range : ranges_) length_ns += range.until_ns - range.from_ns;
  return length_ns;
}

TimeRanges TimeRanges::Without(const TimeRanges& other) const {
  TimeRanges rest;
  for (TimeRange range : ranges_) {
    auto cut = std::ranges::upper_bound(other.ranges_, range.from_ns, {}, &TimeRange::until_ns);
    for (; cut != other.ranges_.end() && cut->from_ns < range.until_ns; ++cut) {
      if (cut->from_ns > range.from_ns) rest.ranges_.push_back({range.from_ns, cut->from_ns});
      range.from_ns = cut->until_ns;
    }
    if (range.from_ns < range.until_ns) rest.ranges_.push_back(range);
  }
  return rest;
}

TimeRanges ChosenPartOfRun(const Profile& profile) {
  const TimeRange& chosen = profile.time_range;
  return TimeRanges({{chosen.from_ns, std::min(chosen.until_ns, profile.ElapsedNs())}});
}

}  // namespace xprof
