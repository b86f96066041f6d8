#include "drivers/ptrace/user_time_ledger.h"

#include <gtest/gtest.h>

#include "target/base/posix.h"

namespace xprof {
namespace {

constexpr uint64_t kTimerIntervalNs = 4 * kMillisecond;
constexpr uint64_t kProcResolutionNs = 10 * kMillisecond;

// The weight of so many samples of a thread that runs `run_ns` for each interval that its timer counts.
uint64_t WeightOfSamples(uint64_t count, uint64_t run_ns) {
  UserTimeLedger ledger;
  uint64_t total_ns = 0;
  for (uint64_t sample = 1; sample <= count; ++sample) {
    const uint64_t shown_ns = sample * run_ns / kProcResolutionNs * kProcResolutionNs;
    const uint64_t weight_ns = ledger.WeightOf(kTimerIntervalNs, kTimerIntervalNs, shown_ns);
    ledger.OnSample(weight_ns, shown_ns);
    total_ns += weight_ns;
  }
  return total_ns;
}

TEST(UserTimeLedgerTest, ATimerThatSeesEveryTickIsLeftAlone) {
  EXPECT_EQ(WeightOfSamples(101, kTimerIntervalNs), 101 * kTimerIntervalNs);
}

TEST(UserTimeLedgerTest, TimeBetweenTicksIsMadeUpFor) {
  EXPECT_EQ(WeightOfSamples(100, 11 * kMillisecond), 1100 * kMillisecond);
}

TEST(UserTimeLedgerTest, ALongGapIsNotChargedToTheCodeAfterIt) {
  UserTimeLedger ledger;
  const uint64_t weight_ns = ledger.WeightOf(kTimerIntervalNs, kTimerIntervalNs, kSecond);
  EXPECT_EQ(weight_ns, UserTimeLedger::kMostIntervalsInSample * kTimerIntervalNs);
  ledger.OnSample(weight_ns, kSecond);
  EXPECT_EQ(ledger.WeightOf(kTimerIntervalNs, kTimerIntervalNs, kSecond), kTimerIntervalNs);
}

TEST(UserTimeLedgerTest, TimeBeforeAnExecIsNotChargedAgain) {
  const UserTimeLedger ledger(kSecond);
  EXPECT_EQ(ledger.WeightOf(kTimerIntervalNs, kTimerIntervalNs, kSecond), kTimerIntervalNs);
}

}  // namespace
}  // namespace xprof
