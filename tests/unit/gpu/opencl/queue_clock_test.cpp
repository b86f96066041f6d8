#include "gpu/opencl/queue_clock.h"

#include <gtest/gtest.h>

namespace xprof::tracer {
namespace {

TraceEvent CallBetween(uint64_t start_ns, uint64_t end_ns) {
  return {.call_start_ns = start_ns, .call_end_ns = end_ns};
}

TEST(ClockOfOpenClQueue, ARuntimeOnTheHostsClockNeedsNoOffset) {
  EXPECT_EQ(QueueClock().HostTimeOfStart(CallBetween(100, 200), /*queued_ns=*/150, /*start_ns=*/400), 400u);
}

TEST(ClockOfOpenClQueue, TheOffsetMovesOnlyAsFarAsACallDemands) {
  QueueClock clock;
  EXPECT_EQ(clock.HostTimeOfStart(CallBetween(1000, 1100), /*queued_ns=*/10, /*start_ns=*/60), 1050u);
  EXPECT_EQ(clock.HostTimeOfStart(CallBetween(1900, 2100), /*queued_ns=*/1010, /*start_ns=*/1060), 2050u);
  EXPECT_EQ(clock.HostTimeOfStart(CallBetween(2900, 2980), /*queued_ns=*/2010, /*start_ns=*/2060), 3030u);
}

TEST(ClockOfOpenClQueue, NoCommandStartsBeforeItsCall) {
  EXPECT_EQ(QueueClock().HostTimeOfStart(CallBetween(100, 200), /*queued_ns=*/9000, /*start_ns=*/8000), 200u);
}

}  // namespace
}  // namespace xprof::tracer
