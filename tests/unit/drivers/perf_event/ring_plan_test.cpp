#include "drivers/perf_event/ring_plan.h"

#include <gtest/gtest.h>

#include "target/base/posix.h"

namespace xprof {
namespace {

// What an ordinary user has by default: 516 KiB a CPU, 64 KiB of locked memory, and 1024 descriptors.
MachineLimits DefaultLimits(size_t cpus, size_t page_bytes) {
  return {cpus, page_bytes, cpus * (516 << 10) + (64 << 10), 1024, 100000};
}

TEST(RingPlan, TheRingsAreReadSoonAfterAThreadStartsAndSeldomLater) {
  EXPECT_EQ(DrainGapNs(0), 8 * kMillisecond);
  EXPECT_EQ(DrainGapNs(640 * kMillisecond), 20 * kMillisecond);
  EXPECT_EQ(DrainGapNs(3600 * kSecond), 50 * kMillisecond);
}

TEST(RingPlan, FitsDefaultLimitsUpTo244Cpus) {
  for (const size_t page_bytes : {4096, 16384, 65536}) {
    for (size_t cpus = 1; cpus <= 244; ++cpus) {
      const MachineLimits limits = DefaultLimits(cpus, page_bytes);
      const RingPlan plan = PlanRings(limits, 0);
      EXPECT_LE(LockedBytes(plan, limits), limits.lockable_bytes);
      EXPECT_GE(plan.sample_ring_bytes / plan.stack_copy_bytes, 16U);
      EXPECT_GE(plan.stack_copy_bytes, 8192U);
    }
  }
}

TEST(RingPlan, SlowsDownOnManyCpusUnlessToldOtherwise) {
  EXPECT_EQ(PlanRings(DefaultLimits(8, 4096), 0).interval_ns, kMillisecond);
  EXPECT_EQ(PlanRings(DefaultLimits(244, 4096), 0).interval_ns, 8 * kMillisecond);
  EXPECT_EQ(PlanRings(DefaultLimits(244, 4096), kMillisecond).interval_ns, kMillisecond);
}

TEST(RingPlan, RootGetsTheLargestRingsButNotAllOfACardsMemory) {
  const RingPlan small = PlanRings({.cpu_count = 4, .lockable_bytes = UINT64_MAX}, 0);
  EXPECT_EQ(small.sample_ring_bytes, 4U << 20);
  EXPECT_EQ(small.task_ring_bytes, 256U << 10);
  EXPECT_EQ(small.stack_copy_bytes, 32U << 10);

  const MachineLimits card{.cpu_count = 244, .lockable_bytes = UINT64_MAX};
  EXPECT_LE(LockedBytes(PlanRings(card, 0), card), 192U << 20);
}

TEST(RingPlan, TheSmallestRingsArePlannedEvenIfTheyDoNotFit) {
  const RingPlan plan = PlanRings({.lockable_bytes = 0}, 0);
  EXPECT_EQ(plan.sample_ring_bytes, 16U << 10);
  EXPECT_EQ(plan.task_ring_bytes, 4096U);
  EXPECT_EQ(plan.stack_copy_bytes, 2048U);
}

TEST(RingPlan, TheFastPhaseIsAsFastAsTheRingsAllow) {
  EXPECT_EQ(PlanRings({.lockable_bytes = UINT64_MAX}, 0).fast_interval_ns, 100 * kMicrosecond);
  // Sixteen samples fill a ring, which must take 4 ms.
  EXPECT_EQ(PlanRings(DefaultLimits(2, 4096), 0).fast_interval_ns, 250 * kMicrosecond);
  EXPECT_EQ(PlanRings(DefaultLimits(2, 4096), 400 * kMicrosecond).fast_interval_ns, 0U);
}

TEST(RingPlan, NoIntervalIsShorterThanTheTimerAllows) {
  MachineLimits limits = DefaultLimits(244, 4096);
  limits.timer_resolution_ns = 10 * kMillisecond;
  for (const uint64_t wanted_ns : {uint64_t{0}, kMillisecond}) {
    EXPECT_EQ(PlanRings(limits, wanted_ns).interval_ns, 10 * kMillisecond);
    EXPECT_EQ(PlanRings(limits, wanted_ns).fast_interval_ns, 0U);
  }
  EXPECT_EQ(PlanRings(limits, 25 * kMillisecond).interval_ns, 25 * kMillisecond);
  EXPECT_EQ(PlanRings(limits, 25 * kMillisecond).fast_interval_ns, 10 * kMillisecond);
}

TEST(RingPlan, StaysUnderTheKernelsRateLimit) {
  MachineLimits limits = DefaultLimits(2, 4096);
  limits.max_sample_rate = 750;
  const RingPlan plan = PlanRings(limits, 0);
  EXPECT_LT(kSecond / plan.interval_ns, 750U);
  EXPECT_EQ(plan.fast_interval_ns, 0U);
}

}  // namespace
}  // namespace xprof
