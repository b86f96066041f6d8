#include "drivers/thread_events/stop_budget.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace xprof {
namespace {

constexpr uint64_t kReviewedNs = 1000000;

// The tracer would be busy for this many times the whole time, if no period were stretched.
uint64_t SettledStretch(StopBudget& budget, double demand, size_t thread_count) {
  for (int review = 0; review < 20; ++review) {
    const double busy = std::min(demand / static_cast<double>(budget.stretch()), 1.0);
    budget.OnStop(static_cast<uint64_t>(busy * kReviewedNs));
    const bool has_changed = budget.Review(kReviewedNs, thread_count);
    EXPECT_FALSE(has_changed && review >= 10);
  }
  return budget.stretch();
}

TEST(StopBudgetTest, OneThreadKeepsItsPeriodsHoweverBusy) {
  StopBudget budget;
  EXPECT_EQ(SettledStretch(budget, /*demand=*/100, /*thread_count=*/1), 1U);
}

TEST(StopBudgetTest, ManyThreadsKeepTheirPeriodsWhileTheTracerHasTime) {
  StopBudget budget;
  EXPECT_EQ(SettledStretch(budget, /*demand=*/0.2, /*thread_count=*/244), 1U);
}

TEST(StopBudgetTest, FollowsTheDemandUpAndDown) {
  StopBudget budget;
  EXPECT_EQ(SettledStretch(budget, /*demand=*/10, /*thread_count=*/244), 64U);
  EXPECT_EQ(SettledStretch(budget, /*demand=*/1000, /*thread_count=*/244), 244U);
  EXPECT_EQ(SettledStretch(budget, /*demand=*/1000, /*thread_count=*/240), 244U);
  EXPECT_EQ(SettledStretch(budget, /*demand=*/0.01, /*thread_count=*/244), 1U);
  EXPECT_EQ(budget.largest_stretch(), 244U);
}

}  // namespace
}  // namespace xprof
