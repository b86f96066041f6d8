#include "drivers/ptrace/sample_schedule.h"

#include <gmock/gmock.h>

#include "target/base/posix.h"

namespace xprof {
namespace {

enum class ScheduledApp { kBusy, kAsleep };

// Ticks each millisecond, and returns the first one at which the fast phase is over.
uint64_t FastPhaseMs(int sample_count, ScheduledApp app) {
  constexpr uint64_t kBeginNs = 100 * kSecond;
  SampleSchedule schedule(4 * kMillisecond);
  schedule.Begin(kBeginNs);
  for (int sample = 0; sample < sample_count; ++sample) schedule.OnTimerSample();
  uint64_t elapsed_ms = 0;
  while (schedule.is_fast()) {
    ++elapsed_ms;
    const uint64_t now_ns = kBeginNs + elapsed_ms * kMillisecond;
    if (app == ScheduledApp::kBusy) schedule.OnSystemCallStop(now_ns);
    schedule.Tick(now_ns);
  }
  return elapsed_ms;
}

TEST(SampleSchedule, TheFastPhaseLastsLongerTheLessItHasSeen) {
  EXPECT_EQ(FastPhaseMs(30, ScheduledApp::kBusy), 50U);
  EXPECT_EQ(FastPhaseMs(29, ScheduledApp::kBusy), 500U);
  EXPECT_EQ(FastPhaseMs(5, ScheduledApp::kBusy), 500U);
  EXPECT_EQ(FastPhaseMs(4, ScheduledApp::kBusy), 2000U);
  EXPECT_EQ(FastPhaseMs(4, ScheduledApp::kAsleep), 500U);
}

TEST(SampleSchedule, OnlyHoldUpsInARowWithNoSampleBetweenThemEndTheFastPhase) {
  constexpr uint64_t kHeldUpNs = 15 * kMillisecond;
  SampleSchedule schedule(4 * kMillisecond);
  schedule.Begin(kSecond);
  schedule.OnEmptySystemCall(kHeldUpNs);
  schedule.OnEmptySystemCall(kHeldUpNs);
  schedule.OnEmptySystemCall(300 * kMicrosecond);
  schedule.OnEmptySystemCall(kHeldUpNs);
  schedule.OnEmptySystemCall(kHeldUpNs);
  schedule.OnDirectSample(kSecond);
  schedule.OnEmptySystemCall(kHeldUpNs);
  schedule.OnEmptySystemCall(kHeldUpNs);
  schedule.Tick(kSecond + kMillisecond);
  EXPECT_TRUE(schedule.is_fast());

  schedule.OnEmptySystemCall(kHeldUpNs);
  schedule.Tick(kSecond + 2 * kMillisecond);
  EXPECT_FALSE(schedule.is_fast());
}

TEST(SampleSchedule, ASlowSampleLeavesTheThreadTimeToRunOnlyInTheFastPhase) {
  SampleSchedule schedule(4 * kMillisecond);
  schedule.Begin(kSecond);
  schedule.Tick(kSecond);
  schedule.OnDirectSample(kSecond + kMillisecond);
  EXPECT_EQ(schedule.next_tick_ns(), kSecond + 1100 * kMicrosecond);

  schedule.Tick(9 * kSecond);
  schedule.OnDirectSample(10 * kSecond);
  EXPECT_EQ(schedule.next_tick_ns(), 9 * kSecond + 4 * kMillisecond);
}

}  // namespace
}  // namespace xprof
