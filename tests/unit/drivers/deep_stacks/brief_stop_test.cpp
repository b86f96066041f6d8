#include "drivers/deep_stacks/brief_stop.h"

#include <gmock/gmock.h>
#include <sys/syscall.h>
#include <deque>

#include "tests/unit/drivers/tracee/fake_kernel.h"
#include "tests/unit/drivers/tracee/stop_sink.h"

namespace xprof {
namespace {

using StopResult = BriefStop::Result;

constexpr int kTriggerDescriptor = 17;
constexpr FakeRestart kDetached{PTRACE_DETACH};

class ScriptedTrigger final : public StopTrigger {
 public:
  bool Open(pid_t /*tid*/) override { return true; }
  int descriptor() const override { return kTriggerDescriptor; }
  void Arm() override { is_armed = true; }
  uint64_t ReadRunTimeNs() override { return run_ns; }
  void Close() override {
    is_armed = false;
    on_close();
  }

  std::function<void()> on_close = [] {};
  bool is_armed = false;
  uint64_t run_ns = 0;
};

// Each time that the tracer sleeps, the app takes the next of its steps.
class BriefStopTest : public testing::Test, public Tracer {
 protected:
  void AwaitTraceeStatus(uint64_t timeout_ns) override {
    kernel_.now_ns += timeout_ns;
    ++sleeps_;
    if (sleeps_ > 10000) throw std::runtime_error("the tracer waits for ever");
    if (steps_.empty()) return;
    steps_.front()();
    steps_.pop_front();
  }

  bool Leave(const std::function<bool()>& may_leave) override {
    EXPECT_FALSE(trigger_.is_armed) << "its SIGSTOP would stop the app";
    return may_leave();
  }

  StopResult Attempt(TaskId task = kFakeTask) {
    BriefStop stop(kernel_, task, *this, trigger_, history_, sink_);
    return stop.Run(plan_, [this](const TraceeRegisters&) { ++samples_; });
  }

  void StopForTrigger(int descriptor = kTriggerDescriptor) {
    siginfo_t info = SignalInfo(SIGSTOP, POLL_HUP);
    info.si_fd = descriptor;
    thread_.pending = 0;
    thread_.StopFor(info);
  }

  void BlockIn(long number) { thread_.blocked_in = {BlockedSystemCall::State::kInSystemCall, {number}}; }

  void InterruptSystemCall(const SystemCall& call, int64_t result, const siginfo_t& info) {
    thread_.Enter(call);
    thread_.Exit(result);
    thread_.StopFor(info);
  }

  FakeKernel kernel_;
  FakeThread& thread_ = kernel_.Add(kFakeTask);
  ScriptedTrigger trigger_;
  StopHistory history_;
  StopSink sink_;
  StopPlan plan_{.poll_ns = kMillisecond, .longest_run_ns = 4 * kMillisecond};
  std::deque<std::function<void()>> steps_;
  int sleeps_ = 0;
  int samples_ = 0;
};

TEST_F(BriefStopTest, TheTriggersSignalGivesASampleAndIsSwallowed) {
  steps_ = {[] {}, [this] { StopForTrigger(); }};
  EXPECT_EQ(Attempt(), StopResult::kSampled);
  EXPECT_EQ(samples_, 1);
  EXPECT_THAT(thread_.restarts, testing::ElementsAre(kDetached));
}

TEST_F(BriefStopTest, AThreadThatCannotBeSeizedIsNeverSignalled) {
  kernel_.may_seize = false;
  EXPECT_EQ(Attempt(), StopResult::kNotSeized);
  EXPECT_FALSE(trigger_.is_armed);
}

TEST_F(BriefStopTest, ASigstopOfTheAppsOwnIsPassedOn) {
  steps_ = {[this] { StopForTrigger(kTriggerDescriptor + 1); }};
  EXPECT_EQ(Attempt(), StopResult::kMissed);
  EXPECT_THAT(thread_.restarts, testing::ElementsAre(FakeRestart{PTRACE_DETACH, SIGSTOP}));
}

TEST_F(BriefStopTest, ASecondSigstopAfterTheTriggersIsTheApps) {
  steps_ = {[this] {
    StopForTrigger();
    thread_.pending = SignalBit(SIGSTOP);
  }};
  EXPECT_EQ(Attempt(), StopResult::kSampled);
  EXPECT_THAT(thread_.restarts, testing::ElementsAre(kDetached));
}

TEST_F(BriefStopTest, ATriggerThatIsPendingBehindAnotherSignalIsSwallowedBeforeDetaching) {
  const auto take_other_signal = [this] {
    thread_.pending = SignalBit(SIGSTOP);
    thread_.StopFor(SignalInfo(SIGINT));
  };
  steps_ = {take_other_signal, [this] { StopForTrigger(); }};
  EXPECT_EQ(Attempt(), StopResult::kMissed);
  EXPECT_THAT(thread_.restarts, testing::ElementsAre(FakeRestart{PTRACE_CONT, SIGINT}, kDetached));
}

TEST_F(BriefStopTest, TheTracerLeavesAtOnceWhenTheThreadBlocks) {
  steps_ = {[this] { BlockIn(SYS_futex); }};
  EXPECT_EQ(Attempt(), StopResult::kAbandoned);
  EXPECT_EQ(sleeps_, 1);
  EXPECT_FALSE(thread_.was_interrupted);
}

TEST_F(BriefStopTest, TheTracerDoesNotLeaveWhileTheTriggerIsPending) {
  const auto block_as_trigger_fires = [this] {
    BlockIn(SYS_futex);
    thread_.pending = SignalBit(SIGSTOP);
  };
  steps_ = {block_as_trigger_fires, [] {}, [this] { StopForTrigger(); }};
  EXPECT_EQ(Attempt(), StopResult::kSampled);
}

TEST_F(BriefStopTest, APatientStopSitsOutOnlyWaitsThatTheKernelResumes) {
  plan_.manner = StopManner::kPatient;
  steps_ = {[this] { BlockIn(SYS_futex); }, [] {}, [this] { BlockIn(SYS_recvfrom); }};
  EXPECT_EQ(Attempt(), StopResult::kAbandoned);
  EXPECT_EQ(sleeps_, 3);
}

TEST_F(BriefStopTest, AnAttemptEndsWhenTheThreadHasRunTooLongOrGetsNoCpu) {
  steps_ = {[] {}, [this] { trigger_.run_ns = 5 * kMillisecond; }};
  EXPECT_EQ(Attempt(), StopResult::kAbandoned);
  EXPECT_EQ(sleeps_, 2);

  trigger_.run_ns = 0;
  const uint64_t start_ns = kernel_.now_ns;
  EXPECT_EQ(Attempt(), StopResult::kAbandoned);
  EXPECT_EQ(kernel_.now_ns - start_ns, 201 * kMillisecond);
}

TEST_F(BriefStopTest, AParentInATimedWaitIsInterruptedAndSentBackInsteadOfLeft) {
  constexpr SystemCall kWait{SYS_epoll_pwait, {7, 0, 1, 500}};
  thread_.has_children = true;
  const auto stop_for_interruption = [&] {
    ASSERT_TRUE(thread_.was_interrupted);
    InterruptSystemCall(kWait, -EINTR, SignalInfo(SIGTRAP, SIGTRAP | PTRACE_EVENT_STOP << 8));
  };
  steps_ = {[this] { BlockIn(SYS_epoll_pwait); }, stop_for_interruption};
  EXPECT_EQ(Attempt(), StopResult::kMissed);
  EXPECT_EQ(thread_.ReissuedCall(), kWait);
  EXPECT_THAT(thread_.restarts, testing::ElementsAre(kDetached));
  EXPECT_THAT(sink_.notes, testing::IsEmpty());
}

TEST_F(BriefStopTest, ATimedWaitIsLeftAloneIfNoIgnoredSignalIsExpected) {
  steps_ = {[this] { BlockIn(SYS_epoll_pwait); }};
  EXPECT_EQ(Attempt(), StopResult::kAbandoned);
  EXPECT_FALSE(thread_.was_interrupted);
}

TEST_F(BriefStopTest, AParentThatHasJustWokenFromATimedWaitIsInterruptedToo) {
  thread_.has_children = true;
  trigger_.on_close = [this] { thread_.blocked_in.state = BlockedSystemCall::State::kRunning; };
  steps_ = {[this] { BlockIn(SYS_epoll_pwait); },
            [this] { thread_.StopFor(SignalInfo(SIGTRAP, SIGTRAP | PTRACE_EVENT_STOP << 8)); }};
  EXPECT_EQ(Attempt(), StopResult::kMissed);
  EXPECT_TRUE(thread_.was_interrupted);
}

TEST_F(BriefStopTest, OurStopRepairsNothingThatAWaitingSignalWouldHaveInterruptedAnyway) {
  steps_ = {[this] {
    thread_.shared_pending = SignalBit(SIGALRM);
    thread_.Enter({SYS_semop, {7}});
    thread_.Exit(-EINTR);
    StopForTrigger();
  }};
  EXPECT_EQ(Attempt(), StopResult::kSampled);
  EXPECT_FALSE(thread_.ReissuedCall());
}

TEST_F(BriefStopTest, AWriteThatAnIgnoredSignalCutShortIsFollowedToItsEnd) {
  steps_ = {[this] {
              InterruptSystemCall({SYS_write, {1, kFakeDataAddress, 100}}, 40, SignalInfo(SIGWINCH));
            },
            [this] { thread_.Enter(thread_.ReissuedCall().value_or(SystemCall())); },
            [this] { thread_.Exit(60); }};
  EXPECT_EQ(Attempt(), StopResult::kMissed);
  EXPECT_EQ(thread_.result(), 100);
  EXPECT_THAT(thread_.restarts, testing::ElementsAre(FakeRestart{PTRACE_SYSCALL, SIGWINCH},
                                                     FakeRestart{PTRACE_SYSCALL}, kDetached));
  EXPECT_TRUE(history_.has_met_ignored_signal);
}

TEST_F(BriefStopTest, ATriggerThatSkidsIntoASystemCallIsRepaired) {
  steps_ = {[this] {
    thread_.Enter({SYS_semop, {7}});
    thread_.Exit(-EINTR);
    StopForTrigger();
  }};
  EXPECT_EQ(Attempt(), StopResult::kSampled);
  EXPECT_EQ(thread_.ReissuedCall(), (SystemCall{SYS_semop, {7}}));
}

TEST_F(BriefStopTest, ASystemCallThatCannotBeRepeatedIsReported) {
  steps_ = {[this] { InterruptSystemCall({SYS_connect}, -EINTR, SignalInfo(SIGCHLD)); }};
  Attempt();
  EXPECT_TRUE(history_.has_interrupted_system_call);
  EXPECT_THAT(sink_.notes, testing::ElementsAre(testing::HasSubstr("had a system call interrupted")));
}

TEST_F(BriefStopTest, AThreadThatCallsExecIsReleasedUnderItsNewId) {
  kernel_.Add(kFakeSibling);
  steps_ = {[this] {
    kernel_.threads.erase(kFakeSibling.tid);
    thread_.StopFor(SignalInfo(SIGTRAP, SIGTRAP | PTRACE_EVENT_EXEC << 8));
  }};
  EXPECT_EQ(Attempt(kFakeSibling), StopResult::kMissed);
  EXPECT_THAT(thread_.restarts, testing::ElementsAre(kDetached));
}

}  // namespace
}  // namespace xprof
