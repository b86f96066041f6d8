#include "target/system/stolen_time.h"

#include <gtest/gtest.h>

#include "target/base/text.h"

namespace xprof {
namespace {

TEST(StolenTime, IsAShareOfTheBusyTime) {
  const MachineTicks before = ParseMachineTicks("cpu  100 0 50 9000 70 0 0 40 0 0\ncpu0 1 2 3");
  const MachineTicks after = ParseMachineTicks("cpu  160 5 70 9900 99 2 3 50 0 0\ncpu0 4 5 6");
  EXPECT_TRUE(Contains(DescribeStolenTime(before, after), "took 10 % "));
}

TEST(StolenTime, GoesUnmentionedWhenSmallOrUnknown) {
  EXPECT_EQ(DescribeStolenTime({0, 0}, {1000, 10}), "");
  EXPECT_EQ(DescribeStolenTime({0, 0}, {1, 1}), "");
  EXPECT_EQ(DescribeStolenTime({500, 50}, ParseMachineTicks("")), "");
}

}  // namespace
}  // namespace xprof
