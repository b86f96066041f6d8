#include "drivers/deep_stacks/stop_ledger.h"

#include <gmock/gmock.h>

#include "target/base/posix.h"
#include "target/format/records.h"

namespace xprof {
namespace {

constexpr StopPlace kStopped{0x1000, 0x7000};
constexpr StopPlace kElsewhere{0x2000, 0x7000};
constexpr StopLedger::Overdue kOnTime{};

StopLedger::Stop StopAt(uint64_t time_ns, uint64_t weight, uint32_t metric = kCpuTimeMetric) {
  return {time_ns - 10, time_ns, kStopped, metric, weight, StopCover::kDeepStacks};
}

uint64_t CoveredWeight(StopLedger& ledger, uint64_t from_ns, uint64_t until_ns, uint64_t period_ns) {
  uint64_t covered = 0;
  for (uint64_t time_ns = from_ns; time_ns < until_ns; time_ns += period_ns) {
    if (ledger.TakeUserSample(time_ns, kCpuTimeMetric, period_ns) != StopCover::kNothing)
      covered += period_ns;
  }
  return covered;
}

TEST(StopLedger, AStopCoversItsWeightOfTheSamplesAfterIt) {
  StopLedger ledger;
  ledger.AddStop(StopAt(1000, 400), kOnTime);
  EXPECT_EQ(CoveredWeight(ledger, 0, 1000, 100), 0U);
  EXPECT_EQ(CoveredWeight(ledger, 1000, 1400, 100), 400U);
  EXPECT_EQ(CoveredWeight(ledger, 1400, 3000, 100), 0U);
}

TEST(StopLedger, NoTimeIsCountedTwiceOrLostWhenStopsFailNowAndThen) {
  constexpr uint64_t kWeight = 413;
  StopLedger ledger;
  uint64_t stop_weight = 0;
  for (uint64_t stop = 1; stop <= 300; ++stop) {
    if (stop % 3 == 0) continue;
    ledger.AddStop(StopAt(stop * kWeight, kWeight), kOnTime);
    stop_weight += kWeight;
  }
  EXPECT_NEAR(CoveredWeight(ledger, 0, 400 * kWeight, 100), stop_weight, 100);
}

TEST(StopLedger, ALateStopCoversTheOverdueSamplesThatAreStillToCome) {
  StopLedger ledger;
  ledger.AddStop(StopAt(1000, 400), kOnTime);
  EXPECT_EQ(ledger.AddStop(StopAt(2200, 400), {/*since_ns=*/990, /*weight=*/800}), 1200U);
  EXPECT_EQ(CoveredWeight(ledger, 1000, 2600, 100), 1600U);
  EXPECT_EQ(CoveredWeight(ledger, 2600, 4000, 100), 0U);
}

TEST(StopLedger, NoTimeIsCountedTwiceHoweverFarTheRingsAreReadBeforeALateStop) {
  constexpr uint64_t kEndNs = 2600;
  for (uint64_t read_until_ns = 1000; read_until_ns <= 2200; read_until_ns += 100) {
    StopLedger ledger;
    uint64_t stop_weight = ledger.AddStop(StopAt(1000, 400), kOnTime);
    uint64_t covered = CoveredWeight(ledger, 1000, read_until_ns, 100);
    stop_weight += ledger.AddStop(StopAt(2200, 400), {/*since_ns=*/990, /*weight=*/800});
    covered += CoveredWeight(ledger, read_until_ns, kEndNs, 100);
    EXPECT_EQ(covered, stop_weight) << read_until_ns;
  }
}

TEST(StopLedger, AnEarlierGapDoesNotKeepALateStopFromCovering) {
  StopLedger ledger;
  EXPECT_EQ(CoveredWeight(ledger, 0, 900, 100), 0U);
  ledger.AddStop(StopAt(1000, 400), kOnTime);
  EXPECT_EQ(ledger.AddStop(StopAt(2200, 400), {/*since_ns=*/990, /*weight=*/800}), 1200U);
}

TEST(StopLedger, EachMetricHasItsOwnCover) {
  StopLedger ledger;
  ledger.AddStop(StopAt(100, 400, /*metric=*/1), kOnTime);
  EXPECT_EQ(ledger.TakeUserSample(200, /*metric=*/2, 100), StopCover::kNothing);
  EXPECT_EQ(ledger.TakeUserSample(200, /*metric=*/1, 100), StopCover::kDeepStacks);
}

TEST(StopLedger, KernelWorkAtAStopIsOursHoweverLongItTakes) {
  StopLedger ledger;
  ledger.AddStop(StopAt(100, 400), kOnTime);
  EXPECT_FALSE(ledger.IsOwnKernelWork(80, kStopped));
  EXPECT_FALSE(ledger.IsOwnKernelWork(92, kElsewhere));
  EXPECT_TRUE(ledger.IsOwnKernelWork(95, kStopped));
  EXPECT_TRUE(ledger.IsOwnKernelWork(kSecond, kStopped));
}

TEST(StopLedger, KernelWorkIsTheAppsOnceTheThreadHasGoneOn) {
  StopLedger ledger;
  ledger.AddStop(StopAt(100, 400), kOnTime);
  ledger.TakeUserSample(110, kCpuTimeMetric, 100);
  EXPECT_FALSE(ledger.IsOwnKernelWork(120, kStopped));
  ledger.AddStop(StopAt(200, 400), kOnTime);
  EXPECT_FALSE(ledger.IsOwnKernelWork(210, kElsewhere));
  EXPECT_FALSE(ledger.IsOwnKernelWork(220, kStopped));
}

}  // namespace
}  // namespace xprof
