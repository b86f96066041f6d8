#include "drivers/deep_stacks/stop_plan.h"

#include <gmock/gmock.h>

#include "target/base/posix.h"

namespace xprof {
namespace {

perf::Attr EventToPlanFor(uint32_t type, uint64_t period) {
  perf::Attr attr;
  attr.type = type;
  attr.config = perf::kCpuClock;
  attr.period = period;
  return attr;
}

TEST(StopPlan, AnEventsLeadIsSpreadOverAPartOfItsPeriod) {
  const perf::Attr cycles = EventToPlanFor(perf::kTypeHardware, /*period=*/1600);
  const auto lead = [&](StopManner manner, uint64_t random_number) {
    return PlanStop(cycles, manner, /*look_ns=*/0, random_number).lead;
  };
  EXPECT_EQ(lead(StopManner::kPrompt, 0), 101U);
  EXPECT_EQ(lead(StopManner::kPrompt, 100), 201U);
  EXPECT_EQ(lead(StopManner::kPrompt, 101), 101U);
  EXPECT_EQ(lead(StopManner::kPatient, 400), 801U);
}

TEST(StopPlan, AnEventThatIsSampledEachTimeStillHasALead) {
  const perf::Attr rare = EventToPlanFor(perf::kTypeHardware, /*period=*/1);
  EXPECT_EQ(PlanStop(rare, StopManner::kPrompt, /*look_ns=*/0, /*random_number=*/7).lead, 1U);
}

TEST(StopPlan, APatientStopOnTheClockComesAQuarterOfAPeriodLaterOrMore) {
  const perf::Attr clock = EventToPlanFor(perf::kTypeSoftware, kMillisecond);
  const StopPlan plan = PlanStop(clock, StopManner::kPatient, /*look_ns=*/0, /*random_number=*/7);
  EXPECT_GE(plan.lead, 250 * kMicrosecond);
  EXPECT_LE(plan.lead, 500 * kMicrosecond);
}

TEST(StopPlan, APromptStopOnTheClockIsAsEarlyAsTheMachineAllows) {
  const perf::Attr clock = EventToPlanFor(perf::kTypeSoftware, kMillisecond);
  const StopPlan fast = PlanStop(clock, StopManner::kPrompt, 10 * kMicrosecond, /*random_number=*/7);
  EXPECT_EQ(fast.lead, 20 * kMicrosecond);
  EXPECT_EQ(fast.poll_ns, 400 * kMicrosecond);

  const StopPlan slow = PlanStop(clock, StopManner::kPrompt, 10 * kMillisecond, /*random_number=*/7);
  EXPECT_EQ(slow.lead, 5 * kMillisecond);
  EXPECT_EQ(slow.poll_ns, 40 * kMillisecond);
  EXPECT_EQ(slow.longest_run_ns, 20 * kMillisecond);
}

}  // namespace
}  // namespace xprof
