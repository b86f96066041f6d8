#include "drivers/deep_stacks/stop_obstacles.h"

#include <gmock/gmock.h>
#include <sys/syscall.h>

#include "tests/unit/drivers/tracee/fake_kernel.h"

namespace xprof {
namespace {

class StopObstaclesTest : public testing::Test {
 protected:
  StopObstacle Obstacle() { return FindStopObstacle(kernel_, kFakeTask); }

  FakeKernel kernel_;
  FakeThread& thread_ = kernel_.Add(kFakeTask);
};

TEST_F(StopObstaclesTest, EachReasonNotToStopAThreadIsToldApart) {
  EXPECT_EQ(Obstacle(), StopObstacle::kNone);
  thread_.shared_pending = SignalBit(SIGCONT);
  EXPECT_EQ(Obstacle(), StopObstacle::kPendingContinue);
  thread_.blocked_in.state = BlockedSystemCall::State::kUnknown;
  EXPECT_EQ(Obstacle(), StopObstacle::kForbidden);
  thread_.tracer_pid = 1;
  EXPECT_EQ(Obstacle(), StopObstacle::kDebugged);
  kernel_.threads.clear();
  EXPECT_EQ(Obstacle(), StopObstacle::kGone);
}

TEST_F(StopObstaclesTest, AChildMattersOnlyIfItsSignalIsIgnoredAndAnotherThreadCouldBeHarmed) {
  FakeThread& sibling = kernel_.Add(kFakeSibling);
  sibling.blocked_in = {BlockedSystemCall::State::kInSystemCall, {SYS_epoll_pwait}};
  EXPECT_EQ(Obstacle(), StopObstacle::kNone);
  thread_.has_children = true;
  EXPECT_EQ(Obstacle(), StopObstacle::kChildSignal);

  thread_.caught = SignalBit(SIGCHLD);
  EXPECT_EQ(Obstacle(), StopObstacle::kNone);

  thread_.caught = 0;
  thread_.blocked_in = sibling.blocked_in;
  sibling.blocked_in.call.number = SYS_futex;
  EXPECT_EQ(Obstacle(), StopObstacle::kNone);
}

}  // namespace
}  // namespace xprof
