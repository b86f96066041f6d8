#include "drivers/tracee/syscall_timeout.h"

#include <gmock/gmock.h>

#include "target/base/posix.h"

namespace xprof {
namespace {

TEST(SystemCallTimeout, OnlyTheLowerHalfOfAnIntCounts) {
  constexpr uint64_t kRubbish = uint64_t{0xabcd} << 32;
  EXPECT_FALSE(HasTimeout(TimeoutForm::kMilliseconds, kRubbish));
  EXPECT_FALSE(HasTimeout(TimeoutForm::kMilliseconds, UINT32_MAX));
  EXPECT_TRUE(HasTimeout(TimeoutForm::kTimespec, kRubbish));
  EXPECT_EQ(RemainingMilliseconds(kRubbish + 10, 3 * kMillisecond), 7U);
}

TEST(SystemCallTimeout, AWaitNeverEndsEarlyAndNeverBecomesEndless) {
  EXPECT_EQ(RemainingMilliseconds(10, 3 * kMillisecond - 1), 8U);
  EXPECT_EQ(RemainingMilliseconds(10, 11 * kMillisecond), 0U);
  const timespec overdue = RemainingTimespec({.tv_sec = 1, .tv_nsec = 0}, kSecond + 1);
  EXPECT_EQ(overdue.tv_sec, 0);
  EXPECT_EQ(overdue.tv_nsec, 0);
}

TEST(SystemCallTimeout, TheLongestTimespecDoesNotOverflow) {
  const timespec rest = RemainingTimespec({.tv_sec = INT64_MAX, .tv_nsec = 0}, /*elapsed_ns=*/1);
  EXPECT_EQ(rest.tv_sec, INT64_MAX - 1);
  EXPECT_EQ(rest.tv_nsec, 999999999);
}

}  // namespace
}  // namespace xprof
