#include "drivers/perf/event_choice.h"

#include <gmock/gmock.h>

namespace xprof {
namespace {

class EventChoice : public testing::Test {
 protected:
  using Phase = SampledEvent::Phase;

  RingPlan Plan() const { return PlanRingsForRequest({.lockable_bytes = UINT64_MAX}, request_); }

  std::vector<Phase> Phases() const {
    std::vector<Phase> phases;
    for (const SampledEvent& event : ChooseEvents(request_, features_, Plan())) phases.push_back(event.phase);
    return phases;
  }

  PerfFeatures features_{.kernel_samples = true, .stack_copies = true};
  SamplingRequest request_;
};

TEST_F(EventChoice, ALaunchedAppHasASlowClockAndAFastOne) {
  const std::vector<SampledEvent> events = ChooseEvents(request_, features_, Plan());
  ASSERT_EQ(events.size(), 2U);
  EXPECT_EQ(events[0].spec.metric.period, kMillisecond);
  EXPECT_EQ(events[1].spec.metric.period, 100 * kMicrosecond);
  EXPECT_TRUE(events[0].IsCpuTime() && events[0].OwnsMetric());
  EXPECT_TRUE(events[1].IsCpuTime() && !events[1].OwnsMetric());
}

TEST_F(EventChoice, ThereIsNoFastPhaseUnlessTheStartOfTheAppIsSampled) {
  request_ = {.starts_paused = true};
  EXPECT_THAT(Phases(), testing::ElementsAre(Phase::kAlways));
  request_ = {.reach = SamplingRequest::Reach::kRunningProcess};
  EXPECT_THAT(Phases(), testing::ElementsAre(Phase::kAlways));
}

TEST_F(EventChoice, TheFirstEventOfEachGroupLeadsIt) {
  request_.samples_clock = false;
  request_.groups = {{std::vector<EventSpec>(2)}, {std::vector<EventSpec>(1)}};
  std::vector<bool> leads;
  for (const SampledEvent& event : ChooseEvents(request_, features_, Plan()))
    leads.push_back(event.leads_group);
  EXPECT_THAT(leads, testing::ElementsAre(true, false, true));
}

TEST_F(EventChoice, SamplingTheStacksOfWaitsTakesTheRightToSeeTheKernel) {
  request_.measures_waits = true;
  EXPECT_THAT(Phases(), testing::ElementsAre(Phase::kAfterFast, Phase::kWaitStacks, Phase::kFast));
  features_.kernel_samples = false;
  EXPECT_THAT(Phases(), testing::ElementsAre(Phase::kAfterFast, Phase::kFast));
}

TEST_F(EventChoice, ASmallStackSizeShrinksTheCopyAndNeedsNoStops) {
  request_.stack_bytes = 1001;
  EXPECT_EQ(Plan().stack_copy_bytes, 1008U);
  EXPECT_FALSE(ReadsDeepStacks(request_, features_, Plan()));
  request_.stack_bytes = 1 << 20;
  EXPECT_EQ(Plan().stack_copy_bytes, 32U << 10);
  EXPECT_TRUE(ReadsDeepStacks(request_, features_, Plan()));
}

TEST_F(EventChoice, AProcessThatWasAttachedToIsStoppedOnlyUnderTheKnob) {
  EXPECT_TRUE(ReadsDeepStacks(request_, features_, Plan()));
  request_.reach = SamplingRequest::Reach::kRunningProcess;
  EXPECT_FALSE(ReadsDeepStacks(request_, features_, Plan()));
  request_.may_stop_attached = true;
  EXPECT_TRUE(ReadsDeepStacks(request_, features_, Plan()));
  request_.reach = SamplingRequest::Reach::kSystem;
  EXPECT_FALSE(ReadsDeepStacks(request_, features_, Plan()));
}

TEST_F(EventChoice, AClockStandsInForAClosedTaskEvent) {
  request_.samples_clock = false;
  const std::vector<SampledEvent> events = ChooseEvents(request_, features_, {.closes_task_events = true});
  ASSERT_EQ(events.size(), 1U);
  EXPECT_FALSE(events[0].OwnsMetric());
}

}  // namespace
}  // namespace xprof
