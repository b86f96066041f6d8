#include "drivers/perf_event/clock_events.h"

#include <gtest/gtest.h>

#include "target/base/posix.h"

namespace xprof {
namespace {

constexpr uint64_t kCardTickNs = 10 * kMillisecond;

uint64_t AskedPeriod(uint64_t config, uint64_t period) {
  perf::Attr attr{.type = perf::kTypeSoftware, .config = config, .period = period};
  FitPeriodToTimer(kCardTickNs, attr);
  return attr.period;
}

TEST(ClockEvents, OnlyASampledClockIsBoundByTheTimer) {
  EXPECT_EQ(WithTruePeriod(ClockEventSpec(kMillisecond), kCardTickNs).metric.period, kCardTickNs);
  EXPECT_EQ(WithTruePeriod(ClockEventSpec(kSecond), kCardTickNs).metric.period, kSecond);
  EXPECT_EQ(WithTruePeriod(ClockEventSpec(0), kCardTickNs).metric.period, 0U);

  EventSpec faults = ClockEventSpec(11);
  faults.codes[0].config = perf::kPageFaults;
  EXPECT_EQ(WithTruePeriod(faults, kCardTickNs).metric.period, 11U);
}

TEST(ClockEvents, APeriodOfOneTickIsAskedForAsEveryTick) {
  EXPECT_EQ(AskedPeriod(perf::kTaskClock, kCardTickNs), 100 * kMicrosecond);
  EXPECT_EQ(AskedPeriod(perf::kCpuClock, 2 * kCardTickNs), 2 * kCardTickNs);
  EXPECT_EQ(AskedPeriod(perf::kPageFaults, kCardTickNs), kCardTickNs);
}

}  // namespace
}  // namespace xprof
