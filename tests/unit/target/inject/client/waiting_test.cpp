#include "target/inject/client/waiting.h"

#include <gtest/gtest.h>

#include <cerrno>
#include <thread>

namespace xprof::tracer {
namespace {

TEST(WaitingInsideTheApp, ABudgetRunsFromItsFirstQuestion) {
  WaitBudget budget(250 * kMillisecond);
  EXPECT_TRUE(budget.HasTimeLeftAt(9000 * kMillisecond));
  EXPECT_TRUE(budget.HasTimeLeftAt(9200 * kMillisecond));
  EXPECT_FALSE(budget.HasTimeLeftAt(9300 * kMillisecond));
  EXPECT_FALSE(budget.HasTimeLeftAt(9400 * kMillisecond));
}

TEST(WaitingInsideTheApp, AnHourInADebuggerDoesNotUseUpASecond) {
  WaitBudget budget(kSecond);
  EXPECT_TRUE(budget.HasTimeLeftAt(kSecond));
  EXPECT_TRUE(budget.HasTimeLeftAt(3600 * kSecond));
}

TEST(WaitingInsideTheApp, OurSystemCallsKeepErrno) {
  errno = EDOM;
  {
    const InvisibleSystemCalls invisible;
    errno = EBADF;
  }
  EXPECT_EQ(errno, EDOM);
}

TEST(WaitingInsideTheApp, ALockFailsForItsOwnerAndAfterItsTimeout) {
  CheckedMutex mutex;
  {
    const BoundedLock first(mutex);
    EXPECT_TRUE(first.is_held());
    EXPECT_FALSE(BoundedLock(mutex, /*timeout_ns=*/3600 * kSecond).is_held());
    std::thread([&] { EXPECT_FALSE(BoundedLock(mutex, /*timeout_ns=*/0).is_held()); }).join();
  }
  EXPECT_TRUE(BoundedLock(mutex, /*timeout_ns=*/0).is_held());
}

}  // namespace
}  // namespace xprof::tracer
