// Job control on a kernel that tells only the tracer of a stop.
#include "drivers/ptrace/hidden_stops.h"

#include <gmock/gmock.h>

#include "tests/unit/drivers/ptrace/traced_app.h"

namespace xprof {
namespace {

class HiddenStopsTest : public testing::Test {
 protected:
  static constexpr auto kAnyChild = static_cast<uint64_t>(-1);

  HiddenStopsTest() {
    stops_.Enable();
    stops_.OnFork(kFakePid);
    TellAction(/*flags=*/0);
  }

  // The parent's next system call is replaced by a question, and is then made again.
  void TellAction(uint64_t flags) {
    const std::string memory_before = kernel_.memory;
    ASSERT_TRUE(Enter({SYS_read}));
    const SystemCall question = parent_.EnteredCall();
    ASSERT_EQ(question.number, SYS_rt_sigaction);
    kernel_.Poke(question.arguments[2], std::array<uint64_t, 2>{kOwnCodePc, flags});
    Exit(/*result=*/0);
    EXPECT_EQ(parent_.ReissuedCall(), SystemCall{SYS_read});
    EXPECT_TRUE(kernel_.memory == memory_before);
    parent_.RunOwnCode();
  }

  bool Enter(const SystemCall& call) {
    parent_.Enter(call);
    TraceeRegisters registers = kernel_.RegistersOf(parent_);
    return stops_.OnSystemCallEntry(kFakeTask, registers);
  }

  void Exit(int64_t result) {
    parent_.Exit(result);
    TraceeRegisters registers = kernel_.RegistersOf(parent_);
    EXPECT_TRUE(stops_.OnSystemCallExit(kFakeTask, registers));
  }

  // Nothing if the system call is left to the kernel.
  std::optional<int64_t> AnswerTo(const SystemCall& call) {
    if (!Enter(call)) return std::nullopt;
    EXPECT_EQ(parent_.EnteredCall().number, SYS_getpid);
    Exit(kFakePid);
    EXPECT_EQ(parent_.Arguments(), call.arguments);
    return parent_.result();
  }

  FakeKernel kernel_;
  FakeThread& parent_ = kernel_.Add(kFakeTask);
  FakeThread& child_ = kernel_.Add(kFakeChild, kFakePid);
  std::vector<pid_t> restarted_;
  std::vector<pid_t> signalled_;
  HiddenStops stops_{
      kernel_,
      {[this](pid_t tid) { restarted_.push_back(tid); }, [this](pid_t pid) { signalled_.push_back(pid); }}};
};

TEST_F(HiddenStopsTest, AStopIsReportedOnceAndOnlyToAWaitThatAsksForIt) {
  stops_.OnStopped(kFakeChild.pid, SIGTSTP);
  stops_.OnStopped(kFakeChild.pid, SIGTSTP);
  EXPECT_THAT(signalled_, testing::ElementsAre(kFakePid));
  EXPECT_EQ(AnswerTo({SYS_wait4, {kAnyChild, 0, WCONTINUED}}), std::nullopt);
  EXPECT_EQ(AnswerTo({SYS_wait4, {kFakeChild.pid + 1, 0, WUNTRACED}}), std::nullopt);

  kernel_.Poke(kFakeDataAddress, std::array{1, 2, 3});
  const SystemCall wait{SYS_wait4, {kAnyChild, kFakeDataAddress + sizeof(int), WUNTRACED}};
  EXPECT_EQ(AnswerTo(wait), kFakeChild.pid);
  EXPECT_EQ((kernel_.Peek<std::array<int, 3>>(kFakeDataAddress)), (std::array{1, W_STOPCODE(SIGTSTP), 3}));
  EXPECT_EQ(AnswerTo(wait), std::nullopt);
}

TEST_F(HiddenStopsTest, GoingOnReplacesAStopAndAnEndReplacesBoth) {
  stops_.OnStopped(kFakeChild.pid, SIGSTOP);
  stops_.OnContinued(kFakeChild.pid);
  EXPECT_EQ(AnswerTo({SYS_waitid, {P_ALL, 0, kFakeDataAddress, WSTOPPED}}), std::nullopt);

  const SystemCall look{SYS_waitid, {P_PID, kFakeChild.pid, kFakeDataAddress, WCONTINUED | WNOWAIT}};
  EXPECT_EQ(AnswerTo(look), 0);
  EXPECT_EQ(AnswerTo(look), 0);
  EXPECT_EQ(kernel_.Peek<siginfo_t>(kFakeDataAddress).si_code, CLD_CONTINUED);
  stops_.OnEnd(kFakeChild);
  EXPECT_EQ(AnswerTo(look), std::nullopt);
}

TEST_F(HiddenStopsTest, ABadAddressForTheStatusIsAFault) {
  stops_.OnStopped(kFakeChild.pid, SIGSTOP);
  EXPECT_EQ(AnswerTo({SYS_wait4, {kAnyChild, kFakeMemoryEnd, WUNTRACED}}), -EFAULT);
}

TEST_F(HiddenStopsTest, OnlyAThreadThatWaitsForTheChangeIsRestartedEvenIfItBlocksLater) {
  parent_.blocked_in = {BlockedSystemCall::State::kInSystemCall, {SYS_wait4, {kAnyChild}}};
  stops_.OnStopped(kFakeChild.pid, SIGSTOP);
  EXPECT_THAT(restarted_, testing::IsEmpty());
  parent_.blocked_in.call.arguments[2] = WUNTRACED;
  stops_.Tick(kernel_.now_ns);
  EXPECT_THAT(restarted_, testing::ElementsAre(kFakePid));
}

TEST_F(HiddenStopsTest, AParentThatHasDeclinedSignalsOfStopsGetsNone) {
  EXPECT_FALSE(Enter({SYS_rt_sigaction, {SIGCHLD}}));
  TellAction(SA_NOCLDSTOP);
  stops_.OnStopped(kFakeChild.pid, SIGSTOP);
  EXPECT_THAT(signalled_, testing::IsEmpty());
}

TEST_F(HiddenStopsTest, OurSignalLooksLikeTheKernels) {
  stops_.OnStopped(kFakeChild.pid, SIGTTIN);
  siginfo_t info = SignalInfo(SIGCHLD);
  info.si_pid = getpid();
  parent_.StopFor(info);
  stops_.OnSignal(kFakeTask, info);
  const siginfo_t seen = parent_.stop.value_or(info);
  EXPECT_EQ(seen.si_code, CLD_STOPPED);
  EXPECT_EQ(seen.si_pid, kFakeChild.pid);
  EXPECT_EQ(seen.si_status, SIGTTIN);
}

class HiddenGroupStop : public testing::Test, protected TracedApp {};

TEST_F(HiddenGroupStop, AThreadThatWasInAStopOfOursIsHeldUntilItsProcessGoesOn) {
  Launch(Filter::kAbsent, AttachMethod::kAttachHidingStops);
  FakeThread& sibling = kernel_.Add(kFakeSibling);
  Signal(sibling, SignalInfo(SIGSTOP));
  main_.is_in_unseized_group_stop = true;
  EXPECT_EQ(Signal(main_, SignalInfo(SIGTSTP)), kLeftStopped);
  EXPECT_EQ(Signal(sibling, SignalInfo(SIGUSR1)), kLeftStopped);

  main_.shared_pending = sibling.shared_pending = SignalBit(SIGCONT);
  TickAfter(kMillisecond);
  EXPECT_THAT(main_.restarts, testing::ElementsAre(kRunsToSystemCall));
  EXPECT_THAT(sibling.restarts, testing::ElementsAre(FakeRestart{PTRACE_SYSCALL, SIGUSR1}));
}

TEST(HiddenStopProbe, DoesNotAccuseACurrentKernel) { EXPECT_EQ(MethodWithoutSeize(), AttachMethod::kAttach); }

}  // namespace
}  // namespace xprof
