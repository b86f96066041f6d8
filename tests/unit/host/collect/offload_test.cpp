#include "host/collect/offload.h"

#include <gtest/gtest.h>

#include "host/pmu/formulas.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

TEST(OffloadPlans, TheCardGetsNothingThatIsAboutTheApp) {
  CollectionPlan plan;
  plan.request.app.argv = {"app"};
  plan.request.driver = DriverChoice::kPtrace;
  plan.request.measures_waits = true;
  plan.request.call_counting = CallCounting::kEstimate;
  plan.request.schedule = {.starts_paused = true, .resume_after_ns = kSecond, .duration_ns = kSecond};
  plan.request.interval_ns = 5 * kMillisecond;
  plan.request.stacks = false;

  const OffloadPlans plans = PlanOffload(plan, /*are_events_for_card=*/false);
  EXPECT_EQ(EncodeRecord(plans.host.request), EncodeRecord(plan.request));
  const StartRequest expected{.interval_ns = 5 * kMillisecond,
                              .stacks = false,
                              .scope = {.is_whole_user = true},
                              .schedule = {.starts_paused = true},
                              .is_offload_target = true};
  EXPECT_EQ(EncodeRecord(plans.card.request), EncodeRecord(expected));
}

TEST(OffloadPlans, AProcessToAttachToIsTheHostsAndTheWholeSystemIsBothSides) {
  CollectionPlan plan;
  plan.request.scope.pid = 42;
  EXPECT_FALSE(PlanOffload(plan, /*are_events_for_card=*/false).card.request.scope.attaches());

  plan.request.scope = {.is_whole_system = true};
  const Scope scope = PlanOffload(plan, /*are_events_for_card=*/false).card.request.scope;
  EXPECT_TRUE(scope.is_whole_system);
  EXPECT_FALSE(scope.is_whole_user);
}

TEST(OffloadPlans, ACardsAnalysisCountsEventsOnlyThereAndBothSidesSampleTheClock) {
  CollectionPlan plan;
  plan.events = {.named = {"L2_DATA_READ_MISS"}, .topics = kCpi};
  plan.request.samples_clock = false;

  const OffloadPlans plans = PlanOffload(plan, /*are_events_for_card=*/true);
  EXPECT_FALSE(plans.host.events.any());
  EXPECT_EQ(plans.card.events.named, plan.events.named);
  EXPECT_TRUE(plans.host.request.samples_clock);
  EXPECT_TRUE(plans.card.request.samples_clock);
  EXPECT_TRUE(PlanOffload(plan, /*are_events_for_card=*/false).host.events.any());
}

}  // namespace
}  // namespace xprof
