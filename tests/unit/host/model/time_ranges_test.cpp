#include "host/model/time_ranges.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace xprof {
namespace {

using Moments = std::bitset<64>;

Moments MomentsIn(const std::vector<TimeRange>& ranges) {
  Moments moments;
  for (const TimeRange& range : ranges) {
    for (uint64_t moment = range.from_ns; moment < range.until_ns; ++moment) moments.set(moment);
  }
  return moments;
}

TEST(TimeRanges, AgreeWithASetOfEachMoment) {
  std::mt19937 random(1);
  const auto some_ranges = [&random] {
    std::vector<TimeRange> ranges(random() % 8);
    for (TimeRange& range : ranges) {
      range.from_ns = random() % 50;
      range.until_ns = range.from_ns + random() % 14;
    }
    return ranges;
  };

  for (int round = 0; round < 500; ++round) {
    const std::vector<TimeRange> first = some_ranges();
    const std::vector<TimeRange> second = some_ranges();
    const Moments expected = MomentsIn(first) & ~MomentsIn(second);
    const TimeRanges difference = TimeRanges(first).Without(TimeRanges(second));
    ASSERT_EQ(MomentsIn(difference.ranges()), expected);
    ASSERT_EQ(difference.LengthNs(), expected.count());
  }
}

}  // namespace
}  // namespace xprof
