#include "drivers/thread_events/overflow_event.h"

#include <gtest/gtest.h>

namespace xprof {
namespace {

TEST(VariedPeriod, KeepsTheMeanAndFindsTheSharesOfALoopThatIsAsLongAsThePeriod) {
  constexpr uint64_t kLoopLength = 4000;
  constexpr uint64_t kFirstPartLength = 3000;
  constexpr uint64_t kSampleCount = 10000;

  std::minstd_rand random(1);
  uint64_t total = 0;
  uint64_t in_first_part = 0;
  for (uint64_t sample = 0; sample < kSampleCount; ++sample) {
    const uint64_t period = VariedPeriod(kLoopLength, random);
    total += period;
    if (total % kLoopLength < kFirstPartLength) in_first_part += period;
  }
  EXPECT_NEAR(static_cast<double>(in_first_part) / static_cast<double>(total), 0.75, 0.02);
  EXPECT_NEAR(static_cast<double>(total) / (kSampleCount * kLoopLength), 1, 0.01);
}

TEST(VariedPeriod, LeavesAPeriodOfOneAlone) {
  std::minstd_rand random(1);
  for (int sample = 0; sample < 100; ++sample) EXPECT_EQ(VariedPeriod(1, random), 1U);
}

}  // namespace
}  // namespace xprof
