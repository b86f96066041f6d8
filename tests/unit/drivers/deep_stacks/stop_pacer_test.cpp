#include "drivers/deep_stacks/stop_pacer.h"

#include <gmock/gmock.h>

#include "target/base/posix.h"

namespace xprof {
namespace {

void StopForAWindow(StopPacer& pacer, uint64_t held_ns, int useful_stops) {
  for (int stop = 0; stop < StopPacer::kWindow; ++stop)
    pacer.OnStop(held_ns, 4 * kMillisecond, stop < useful_stops);
}

int MissesUntilChange(StopPacer& pacer) {
  int misses = 0;
  for (const StopManner before = pacer.manner(); pacer.manner() == before; ++misses) pacer.OnMiss();
  return misses;
}

TEST(StopPacer, CheapAndUsefulStopsKeepAPaceThatIsOutOfStepWithTheRings) {
  StopPacer pacer;
  for (int window = 0; window < 10; ++window) StopForAWindow(pacer, 50 * kMicrosecond, StopPacer::kWindow);
  EXPECT_EQ(pacer.manner(), StopManner::kPrompt);
  EXPECT_EQ(pacer.PeriodFor(kMillisecond) / kMillisecond, 4U);
  EXPECT_NE(pacer.PeriodFor(kMillisecond) % kMillisecond, 0U);
}

TEST(StopPacer, CostlyStopsComeHalfAsOften) {
  StopPacer pacer;
  StopForAWindow(pacer, kMillisecond, StopPacer::kWindow);
  EXPECT_EQ(pacer.PeriodFor(kMillisecond) / kMillisecond, 8U);
}

TEST(StopPacer, AThreadThatIsSeldomDeepIsStoppedLessUntilThatChanges) {
  StopPacer pacer;
  for (int window = 0; window < 10; ++window) StopForAWindow(pacer, 0, /*useful_stops=*/1);
  EXPECT_EQ(pacer.manner(), StopManner::kPrompt);
  EXPECT_EQ(pacer.PeriodFor(kMillisecond) / kMillisecond, 33U);
  StopForAWindow(pacer, 0, StopPacer::kWindow);
  EXPECT_EQ(pacer.PeriodFor(kMillisecond) / kMillisecond, 4U);
}

TEST(StopPacer, AThreadThatIsNoLongerDeepIsLeftAlone) {
  StopPacer pacer;
  StopForAWindow(pacer, 0, /*useful_stops=*/0);
  EXPECT_EQ(pacer.manner(), StopManner::kPrompt);
  StopForAWindow(pacer, 0, /*useful_stops=*/0);
  EXPECT_EQ(pacer.manner(), StopManner::kRetired);
}

TEST(StopPacer, MissesLeadToPatienceThenToRestAndThenToAnotherTry) {
  StopPacer pacer;
  EXPECT_EQ(MissesUntilChange(pacer), 4);
  EXPECT_EQ(pacer.manner(), StopManner::kPatient);
  EXPECT_EQ(MissesUntilChange(pacer), 13);
  EXPECT_EQ(pacer.manner(), StopManner::kResting);
  EXPECT_EQ(MissesUntilChange(pacer), StopPacer::kWindow);
  EXPECT_EQ(pacer.manner(), StopManner::kPrompt);
}

}  // namespace
}  // namespace xprof
