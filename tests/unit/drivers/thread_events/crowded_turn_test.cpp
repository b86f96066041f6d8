#include "drivers/thread_events/crowded_turn.h"

#include <gtest/gtest.h>

namespace xprof {
namespace {

class CrowdedTurnTest : public testing::Test {
 protected:
  static constexpr uint64_t kStartNs = 1000;
  static constexpr uint64_t kLengthNs = 100;
  static constexpr size_t kHolderCount = 40;

  CrowdedTurnTest() { turn_.Begin(kStartNs, kLengthNs); }

  CrowdedTurn turn_;
};

TEST_F(CrowdedTurnTest, EndsOnTimeWhileTheQueueIsShort) {
  turn_.OnQueueSeen(kStartNs + 50, /*waiting_count=*/kHolderCount / 4, kHolderCount);
  EXPECT_EQ(turn_.end_ns(), kStartNs + kLengthNs);
}

TEST_F(CrowdedTurnTest, BeginsAgainWhenItsThreadsWaitForTheTracer) {
  turn_.OnQueueSeen(kStartNs + 50, /*waiting_count=*/kHolderCount / 4 + 1, kHolderCount);
  EXPECT_EQ(turn_.end_ns(), kStartNs + 50 + kLengthNs);
}

TEST_F(CrowdedTurnTest, BeginsAgainThoughTheOverrunTracerLooksOnlyAfterItsEnd) {
  turn_.OnQueueSeen(kStartNs + 3 * kLengthNs, /*waiting_count=*/kHolderCount, kHolderCount);
  EXPECT_EQ(turn_.end_ns(), kStartNs + 4 * kLengthNs);
}

TEST_F(CrowdedTurnTest, EndsThoughTheTracerStaysOverrun) {
  for (uint64_t now_ns = kStartNs; now_ns < kStartNs + 100 * kLengthNs; now_ns += 50) {
    turn_.OnQueueSeen(now_ns, /*waiting_count=*/kHolderCount, kHolderCount);
  }
  EXPECT_EQ(turn_.end_ns(), kStartNs + 8 * kLengthNs);
}

TEST(CrowdedTurn, AQueueDoesNotPutOffTheFirstTurn) {
  CrowdedTurn turn;
  turn.OnQueueSeen(/*now_ns=*/1000, /*waiting_count=*/1, /*holder_count=*/1);
  EXPECT_EQ(turn.end_ns(), 0U);
}

}  // namespace
}  // namespace xprof
