#include "target/format/metrics.h"

#include <gtest/gtest.h>

#include <set>

namespace xprof {
namespace {

TEST(MetricRoles, EachHasATitleOfItsOwn) {
  std::set<std::string> titles;
  for (auto role = static_cast<int>(MetricRole::kCpuTime); role <= static_cast<int>(MetricRole::kTaskCount);
       ++role) {
    EXPECT_TRUE(titles.insert(TitleOf(static_cast<MetricRole>(role))).second) << role;
  }
}

TEST(MetricRoles, EventsAndRolesOfALaterVersionHaveNoRow) {
  EXPECT_EQ(FindRole(MetricRole::kEvent), nullptr);
  EXPECT_EQ(FindRole(MetricRole::kOther), nullptr);
  EXPECT_EQ(FindRole(static_cast<MetricRole>(200)), nullptr);
}

TEST(MetricRoles, ARoleDecidesTheUnitAndTheKind) {
  const MetricRecord count = MakeMetric(MetricRole::kTaskCount, /*id=*/7);
  EXPECT_EQ(count.id, 7U);
  EXPECT_EQ(count.unit, Unit::kEvents);
  EXPECT_EQ(count.kind, MetricKind::kSpan);
  EXPECT_FALSE(count.IsSampled());
  EXPECT_FALSE(count.IsEvent());

  const MetricRecord event = MakeEventMetric("cycles", /*id=*/8, /*period=*/1000);
  EXPECT_TRUE(event.IsSampled());
  EXPECT_TRUE(event.IsEvent());
}

TEST(MetricIdAllocation, NeverGivesTheIdOfCpuTimeOrOneThatWasSkipped) {
  MetricIds ids;
  EXPECT_EQ(ids.Next(), kCpuTimeMetric + 1);
  ids.SkipPast(230);
  ids.SkipPast(5);
  EXPECT_EQ(ids.Next(), 231U);
  EXPECT_EQ(ids.Next(), 232U);
}

}  // namespace
}  // namespace xprof
