#include "drivers/tracee/ignored_signals.h"

#include <gmock/gmock.h>

#include "drivers/tracee/sample_signal.h"
#include "tests/unit/drivers/tracee/fake_kernel.h"

namespace xprof {
namespace {

class IgnoredSignalsTest : public testing::Test {
 protected:
  IgnoredSignalsTest() {
    signals_.OnStart(kFakeTask, /*parent_pid=*/0);
    signals_.OnStart(kFakeSibling, kFakePid);
  }

  bool IsUnnoticed(int signal) { return IsUnnoticedSignal(kernel_, kFakeTask, signal); }
  bool OneCame() { return signals_.CameDuringSystemCall(kFakeTask, /*taken_before=*/0); }

  FakeKernel kernel_;
  FakeThread& thread_ = kernel_.Add(kFakeTask);
  FakeThread& sibling_ = kernel_.Add(kFakeSibling);
  IgnoredSignals signals_{kernel_};
};

TEST_F(IgnoredSignalsTest, ASignalIsUnnoticedIfItIsIgnoredByChoiceOrByDefault) {
  for (const int signal : {SIGCHLD, SIGURG, SIGWINCH, SIGCONT}) EXPECT_TRUE(IsUnnoticed(signal)) << signal;
  EXPECT_FALSE(IsUnnoticed(SIGHUP));
  thread_.ignored = SignalBit(SIGHUP);
  thread_.caught = SignalBit(SIGCHLD);
  EXPECT_TRUE(IsUnnoticed(SIGHUP));
  EXPECT_FALSE(IsUnnoticed(SIGCHLD));
}

TEST_F(IgnoredSignalsTest, TheSignalOfAFailedWriteCountsAsNoticedEvenIfIgnored) {
  thread_.ignored = SignalBit(SIGPIPE) | SignalBit(SIGXFSZ);
  EXPECT_FALSE(IsUnnoticed(SIGPIPE));
  EXPECT_FALSE(IsUnnoticed(SIGXFSZ));
}

TEST_F(IgnoredSignalsTest, AnotherWaitingSignalIsNoticedUnlessItIsBlocked) {
  thread_.shared_pending = SignalBit(SIGALRM);
  EXPECT_FALSE(IsUnnoticed(SIGCHLD));
  thread_.blocked = SignalBit(SIGALRM);
  EXPECT_TRUE(IsUnnoticed(SIGCHLD));
}

TEST_F(IgnoredSignalsTest, AChildsSignalIsExpectedUntilShortlyAfterTheChildHasEnded) {
  const uint64_t now_ns = kernel_.now_ns;
  EXPECT_FALSE(signals_.ExpectsChildSignal(kFakePid, now_ns)) << "a thread is no child";
  signals_.OnStart(kFakeChild, kFakePid);
  EXPECT_TRUE(signals_.ExpectsChildSignal(kFakePid, now_ns));
  signals_.OnEnd(kFakeChild, now_ns);
  EXPECT_TRUE(signals_.ExpectsChildSignal(kFakePid, now_ns + 10 * kMillisecond));
  EXPECT_FALSE(signals_.ExpectsChildSignal(kFakePid, now_ns + kSecond));
}

TEST_F(IgnoredSignalsTest, OneIsFoundWhileItWaitsWhileItsTakerIsStoppedAndAfterwards) {
  EXPECT_FALSE(OneCame());
  thread_.shared_pending = SignalBit(SIGCHLD);
  EXPECT_TRUE(OneCame());

  thread_.shared_pending = 0;
  sibling_.StopFor(SignalInfo(SIGCHLD));
  EXPECT_TRUE(OneCame());

  sibling_.RunOwnCode();
  signals_.OnTaken(kFakePid);
  EXPECT_TRUE(OneCame());
}

TEST_F(IgnoredSignalsTest, AWaitingSignalThatTheAppNoticesIsTheRightfulCause) {
  signals_.OnTaken(kFakePid);
  thread_.pending = SignalBit(SIGALRM);
  EXPECT_FALSE(OneCame());
}

TEST_F(IgnoredSignalsTest, ASampleOfAnotherThreadInterruptsNothingHere) {
  sibling_.StopFor(SignalInfo(kSampleSignal));
  EXPECT_FALSE(OneCame());
}

}  // namespace
}  // namespace xprof
