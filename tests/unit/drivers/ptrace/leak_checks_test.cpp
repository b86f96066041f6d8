#include "drivers/ptrace/leak_checks.h"

#include <gmock/gmock.h>
#include <sched.h>

#include "tests/unit/drivers/ptrace/traced_app.h"

namespace xprof {
namespace {

// The main thread has cloned LeakSanitizer's helper, which has asked to attach to that thread.
class LeakCheckTest : public testing::Test, public TracedApp {
 protected:
  void SetUp() override {
    LaunchAndSettle();
    HitFilter(main_, {SYS_clone, {CLONE_VM | CLONE_UNTRACED}});
    ASSERT_EQ(main_.EnteredCall().arguments[0], uint64_t{CLONE_VM});
    helper_ = &Spawn(kFakeChild);
    ASSERT_EQ(Enter(*helper_, {SYS_ptrace, {PTRACE_ATTACH, kFakePid}}), kLeftStopped);
    ASSERT_TRUE(main_.was_interrupted);
  }

  // The result that the driver has given the helper in the kernel's place.
  int64_t Answer() {
    EXPECT_EQ(helper_->EnteredCall().number, kNoSystemCall);
    const int64_t result = helper_->result();
    Exit(*helper_, result);
    return result;
  }

  int64_t Ask(const SystemCall& call) {
    Enter(*helper_, call);
    return Answer();
  }

  FakeThread* helper_ = nullptr;
};

TEST_F(LeakCheckTest, TheHelperSeesAStoppedThreadAndItsRegistersUntilItDetaches) {
  EXPECT_EQ(Event(main_, PTRACE_EVENT_STOP), kLeftStopped);
  EXPECT_EQ(Answer(), 0);

  EXPECT_EQ(Ask({SYS_wait4, {kFakePid, kFakeDataAddress}}), kFakePid);
  const int status = kernel_.Peek<int>(kFakeDataAddress);
  EXPECT_TRUE(WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
  EXPECT_EQ(kernel_.Peek<char>(kFakeDataAddress + sizeof status), '.');

  constexpr uint64_t kBufferAddress = kFakeDataAddress + 64;
  kernel_.Poke(kFakeDataAddress, std::array<uint64_t, 2>{kBufferAddress, 1000});
  EXPECT_EQ(Ask({SYS_ptrace, {PTRACE_GETREGSET, kFakePid, kGeneralRegisterSet, kFakeDataAddress}}), 0);
  EXPECT_EQ(kernel_.Peek<iovec>(kFakeDataAddress).iov_len, kFakeX86.word_count * sizeof(uint64_t));
  EXPECT_EQ(kernel_.Peek<uint64_t>(kBufferAddress + kFakeX86.sp * sizeof(uint64_t)), kFakeSp);

  EXPECT_THAT(main_.restarts, testing::IsEmpty());
  EXPECT_EQ(Ask({SYS_ptrace, {PTRACE_DETACH, kFakePid}}), 0);
  EXPECT_THAT(main_.restarts, testing::ElementsAre(kRunsFreely));
}

TEST_F(LeakCheckTest, AHelperThatDiesLetsItsThreadsGoWithTheirSignals) {
  EXPECT_EQ(Signal(main_, SignalInfo(SIGALRM)), kLeftStopped);
  End(*helper_);
  EXPECT_THAT(main_.restarts, testing::ElementsAre(FakeRestart{PTRACE_CONT, SIGALRM}));
}

TEST_F(LeakCheckTest, TheHelperIsNeverSampled) {
  Event(main_, PTRACE_EVENT_STOP);
  Answer();
  TickAfter(kIntervalNs);
  EXPECT_THAT(helper_->sent_signals, testing::IsEmpty());
}

TEST_F(LeakCheckTest, TheHelperDoesNotWaitForAZombie) {
  main_.has_ended = true;
  TickAfter(kIntervalNs);
  EXPECT_EQ(Answer(), -ESRCH);
}

TEST_F(LeakCheckTest, AttachingTwiceOrToAStrangerFailsAsInTheKernel) {
  Event(main_, PTRACE_EVENT_STOP);
  Answer();
  EXPECT_EQ(Ask({SYS_ptrace, {PTRACE_ATTACH, kFakePid}}), -EPERM);
  EXPECT_EQ(Ask({SYS_ptrace, {PTRACE_ATTACH, kFakeSibling.tid}}), -ESRCH);
}

}  // namespace
}  // namespace xprof
