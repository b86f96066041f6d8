#include "drivers/perf_event/descriptor_plan.h"

#include <gmock/gmock.h>

#include "drivers/perf_event/turns.h"
#include "tests/unit/drivers/card_events.h"

namespace xprof {
namespace {

class DescriptorPlan : public testing::Test {
 protected:
  using Reach = SamplingRequest::Reach;

  RingPlan Plan() const {
    RingPlan plan = PlanRings(limits_, /*wanted_interval_ns=*/0);
    SaveDescriptors(request_, limits_, plan);
    return plan;
  }
  uint64_t Count() const { return DescriptorCount(request_, Plan(), limits_); }
  Problem Check() const { return CheckDescriptors(request_, Plan(), limits_); }

  MachineLimits limits_{.cpu_count = 244, .lockable_bytes = UINT64_MAX, .descriptor_limit = 1024};
  SamplingRequest request_;
};

TEST_F(DescriptorPlan, NothingIsGivenUpWhileThereIsRoom) {
  request_.groups = CardExplorationGroups();
  limits_.descriptor_limit = 65536;
  EXPECT_EQ(Count(), 4880U);
  EXPECT_EQ(Plan().turn_taking, TurnTaking::kByKernel);
}

TEST_F(DescriptorPlan, TheClockAloneFitsOnACardWithItsFastPhase) {
  EXPECT_EQ(Count(), 732U);
  EXPECT_NE(Plan().fast_interval_ns, 0U);
  EXPECT_FALSE(Check().failed());
}

TEST_F(DescriptorPlan, TheFastPhaseGoesFirst) {
  limits_.cpu_count = 288;
  EXPECT_EQ(Plan().fast_interval_ns, 0U);
  EXPECT_FALSE(Plan().closes_task_events);
}

TEST_F(DescriptorPlan, HotspotsFitOnACardWithAllEventsOpen) {
  request_.groups = CardHotspotsGroups();
  for (const Reach reach : {Reach::kNewProcess, Reach::kSystem}) {
    request_.reach = reach;
    EXPECT_EQ(Count(), 732U);
    EXPECT_EQ(Plan().turn_taking, TurnTaking::kByKernel);
    EXPECT_FALSE(Check().failed());
  }
}

TEST_F(DescriptorPlan, ExplorationOfAWholeCardOpensOneTurnAtATime) {
  request_ = {.groups = CardExplorationGroups(), .reach = Reach::kSystem};
  for (const bool samples_clock : {true, false}) {
    request_.samples_clock = samples_clock;
    EXPECT_EQ(Count(), 732U);
    EXPECT_EQ(Plan().turn_taking, TurnTaking::kByReopening);
    EXPECT_FALSE(Check().failed());
  }
}

TEST_F(DescriptorPlan, InheritedEventsThatCannotFitAreRefusedWithTheirCount) {
  request_.groups = CardExplorationGroups();
  EXPECT_EQ(Check().what,
            "the events of 244 CPUs need 4392 file descriptors, and the limit of 1024 leaves them 832");
  EXPECT_THAT(Check().remedy, testing::HasSubstr("-allow-multiple-runs"));
}

}  // namespace
}  // namespace xprof
