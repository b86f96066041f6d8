// Sets of moments, such as those in which a device was busy.
#pragma once

#include <cstdint>
#include <vector>

#include "host/model/profile.h"

namespace xprof {

// Its ranges are in order, and neither overlap nor touch.
class TimeRanges {
 public:
  TimeRanges() = default;
  // The moments that at least one of them covers.
  explicit TimeRanges(std::vector<TimeRange> ranges);

  const std::vector<TimeRange>& ranges() const { return ranges_; }
  uint64_t LengthNs() const;

  TimeRanges Without(const TimeRanges& other) const;
  TimeRanges Within(const TimeRanges& other) const { return Without(Without(other)); }

 private:
  std::vector<TimeRange> ranges_;
};

// As much of the run as Profile::time_range has.
TimeRanges ChosenPartOfRun(const Profile& profile);

}  // namespace xprof
