#include "drivers/tracee/syscall_repair.h"

#include <gmock/gmock.h>
#include <sys/syscall.h>

#include "tests/unit/drivers/tracee/fake_kernel.h"

namespace xprof {
namespace {

using RepairResult = SystemCallRepair::Result;

constexpr SystemCall kEpollFor100Ms{SYS_epoll_pwait, {7, kFakeDataAddress, 16, 100}};
constexpr SystemCall kWriteOf1000Bytes{SYS_write, {7, kFakeDataAddress, 1000}};

class RepairFixture {
 protected:
  explicit RepairFixture(const FakeMachine& machine) : kernel_(machine) {}

  // As a tracer that traces system calls does.
  void SeeEntry(const SystemCall& call) {
    thread_.Enter(call);
    TraceeRegisters registers = kernel_.RegistersOf(thread_);
    repair_.Remember(registers, kernel_.now_ns);
    if (repair_.is_active()) repair_.ShortenTimeout(registers, kernel_.now_ns);
  }

  void SeeExit(int64_t result) {
    thread_.Exit(result);
    TraceeRegisters registers = kernel_.RegistersOf(thread_);
    repair_.OnSystemCallExit(registers);
  }

  RepairResult StopForIgnoredSignal() {
    thread_.StopFor(SignalInfo(SIGCHLD));
    TraceeRegisters registers = kernel_.RegistersOf(thread_);
    return repair_.Repair(registers);
  }

  RepairResult Interrupt(int64_t result = -EINTR) {
    thread_.Exit(result);
    return StopForIgnoredSignal();
  }

  SystemCall Reissued() { return thread_.ReissuedCall().value_or(SystemCall()); }

  FakeKernel kernel_;
  FakeThread& thread_ = kernel_.Add(kFakeTask);
  SystemCallRepair repair_;
};

class SystemCallRepairTest : public testing::TestWithParam<const FakeMachine*>, public RepairFixture {
 protected:
  SystemCallRepairTest() : RepairFixture(*GetParam()) {}
};

INSTANTIATE_TEST_SUITE_P(, SystemCallRepairTest, testing::Values(&kFakeX86, &kFakeArm, &kFakeRiscv),
                         [](const auto& test) { return test.param->name; });

TEST_P(SystemCallRepairTest, AWaitGoesOnWithTheRestOfItsTimeout) {
  SeeEntry(kEpollFor100Ms);
  kernel_.now_ns += 30 * kMillisecond;
  EXPECT_EQ(Interrupt(), RepairResult::kUnharmed);
  const bool has_copy_of_number = GetParam()->pending_number != GetParam()->number;
  if (has_copy_of_number) {
    EXPECT_EQ(thread_.EnteredCall().number, kNoSystemCall) << "or the kernel might restart it too";
  }

  SeeEntry(Reissued());
  EXPECT_EQ(thread_.EnteredCall(), (SystemCall{SYS_epoll_pwait, {7, kFakeDataAddress, 16, 70}}));
  SeeExit(/*result=*/2);
  EXPECT_EQ(thread_.result(), 2);
  EXPECT_EQ(thread_.Arguments()[3], 100U) << "the app must find its register as it left it";
  EXPECT_FALSE(repair_.is_active());
}

TEST_P(SystemCallRepairTest, ManySignalsInARowDoNotStretchTheTimeout) {
  SeeEntry(kEpollFor100Ms);
  for (int signal = 0; signal < 50; ++signal) {
    kernel_.now_ns += 600 * kMicrosecond;
    if (repair_.is_active()) SeeExit(-EINTR);
    ASSERT_EQ(Interrupt(), RepairResult::kUnharmed);
    SeeEntry(Reissued());
  }
  EXPECT_EQ(thread_.EnteredCall().arguments[3], 70U);
}

TEST_P(SystemCallRepairTest, ATimespecIsShortenedInBorrowedMemoryThatIsPutBack) {
  kernel_.Poke(kFakeDataAddress, timespec{.tv_sec = 2, .tv_nsec = 100000000});
  const std::string memory_before = kernel_.memory;
  SeeEntry({SYS_rt_sigtimedwait, {1, 0, kFakeDataAddress}});
  kernel_.now_ns += 300 * kMillisecond;
  EXPECT_EQ(Interrupt(), RepairResult::kUnharmed);
  EXPECT_TRUE(kernel_.memory == memory_before) << "a signal handler could still write over it";

  const uint64_t borrowed = Reissued().arguments[2];
  EXPECT_LE(borrowed + sizeof(timespec), kFakeSp - 128) << "it must lie below the red zone";
  SeeEntry(Reissued());
  EXPECT_EQ(kernel_.Peek<timespec>(borrowed).tv_sec, 1);
  EXPECT_EQ(kernel_.Peek<timespec>(borrowed).tv_nsec, 800000000);

  SeeExit(-EAGAIN);
  EXPECT_TRUE(kernel_.memory == memory_before);
  EXPECT_EQ(thread_.Arguments()[2], kFakeDataAddress);
}

TEST_P(SystemCallRepairTest, TheTimeUntilTheSecondAttemptBeginsIsTakenOffMilliseconds) {
  SeeEntry(kEpollFor100Ms);
  kernel_.now_ns += 30 * kMillisecond;
  Interrupt();
  kernel_.now_ns += 45 * kMillisecond;
  SeeEntry(Reissued());
  EXPECT_EQ(thread_.EnteredCall(), (SystemCall{SYS_epoll_pwait, {7, kFakeDataAddress, 16, 25}}));
}

TEST_P(SystemCallRepairTest, TheTimeUntilTheSecondAttemptBeginsIsTakenOffATimespec) {
  kernel_.Poke(kFakeDataAddress, timespec{.tv_sec = 0, .tv_nsec = 100000000});
  SeeEntry({SYS_rt_sigtimedwait, {1, 0, kFakeDataAddress}});
  kernel_.now_ns += 30 * kMillisecond;
  Interrupt();
  kernel_.now_ns += 45 * kMillisecond;
  SeeEntry(Reissued());
  EXPECT_EQ(kernel_.Peek<timespec>(thread_.EnteredCall().arguments[2]).tv_nsec, 25000000);
}

// A signal handler that came in between has jumped out of the wait.
TEST_P(SystemCallRepairTest, AnotherSystemCallFromTheSameFrameGetsNoTimeout) {
  SeeEntry(kEpollFor100Ms);
  Interrupt();
  SeeEntry(kWriteOf1000Bytes);
  EXPECT_EQ(thread_.EnteredCall(), kWriteOf1000Bytes);
}

TEST_P(SystemCallRepairTest, AShortWriteIsFinishedAndReturnsTheWholeCount) {
  thread_.Enter(kWriteOf1000Bytes);
  EXPECT_EQ(Interrupt(/*result=*/300), RepairResult::kUnharmed);
  EXPECT_EQ(Reissued(), (SystemCall{SYS_write, {7, kFakeDataAddress + 300, 700}}));
  SeeEntry(Reissued());
  SeeExit(/*result=*/700);
  EXPECT_EQ(thread_.result(), 1000);
  EXPECT_EQ(thread_.Arguments()[1], kFakeDataAddress);
}

TEST_P(SystemCallRepairTest, AWriteWhoseRestFailsReturnsWhatItHadWritten) {
  SeeEntry(kWriteOf1000Bytes);
  Interrupt(/*result=*/300);
  SeeEntry(Reissued());
  SeeExit(-EPIPE);
  EXPECT_EQ(thread_.result(), 300);
}

TEST_P(SystemCallRepairTest, ASystemCallOfASignalHandlerDoesNotEndTheRepair) {
  SeeEntry(kWriteOf1000Bytes);
  Interrupt(/*result=*/300);
  thread_.sp() -= 4096;
  SeeEntry({SYS_getpid});
  SeeExit(/*result=*/42);
  EXPECT_EQ(thread_.result(), 42);
  EXPECT_TRUE(repair_.is_active());
}

TEST_P(SystemCallRepairTest, WhatWasNotInterruptedIsLeftAlone) {
  SeeEntry(kWriteOf1000Bytes);
  EXPECT_EQ(Interrupt(/*result=*/1000), RepairResult::kUnharmed);
  EXPECT_FALSE(thread_.ReissuedCall());

  // Its register holds the same number by chance.
  thread_.Exit(-EINTR);
  thread_.RunOwnCode();
  EXPECT_EQ(StopForIgnoredSignal(), RepairResult::kUnharmed);
  EXPECT_EQ(thread_.pc(), kOwnCodePc);
}

TEST_P(SystemCallRepairTest, CloseAndConnectAreNeverRepeated) {
  for (const long number : {SYS_close, SYS_connect}) {
    SeeEntry({number, {7}});
    EXPECT_EQ(Interrupt(), RepairResult::kInterrupted);
    EXPECT_FALSE(thread_.ReissuedCall());
  }
}

TEST_P(SystemCallRepairTest, ATimeoutBeginsAgainIfItsStartWasNotSeen) {
  SeeEntry(kEpollFor100Ms);
  repair_.Forget();
  kernel_.now_ns += 30 * kMillisecond;
  thread_.Enter(kEpollFor100Ms);
  EXPECT_EQ(Interrupt(), RepairResult::kTimeoutRenewed);
  EXPECT_EQ(Reissued(), kEpollFor100Ms);
}

TEST_P(SystemCallRepairTest, TheStartOfAnEarlierSystemCallIsNotTakenForThatOfAnUnseenOne) {
  SeeEntry(kWriteOf1000Bytes);
  kernel_.now_ns += 30 * kMillisecond;
  thread_.Enter(kEpollFor100Ms);
  EXPECT_EQ(Interrupt(), RepairResult::kTimeoutRenewed);
  EXPECT_EQ(Reissued(), kEpollFor100Ms);
}

TEST_P(SystemCallRepairTest, TheTimeoutIsNotWrittenOverTheFrameOfASignalHandler) {
  SeeEntry({SYS_rt_sigtimedwait, {1, 0, kFakeDataAddress}});
  kernel_.now_ns += kMillisecond;
  Interrupt();
  const std::string memory_before = kernel_.memory;
  thread_.sp() -= 4096;
  SeeEntry({SYS_getpid});
  EXPECT_TRUE(kernel_.memory == memory_before);
}

TEST_P(SystemCallRepairTest, OnlyAWaitThatMayHaveATimeoutIsReported) {
  SeeEntry({SYS_recvfrom, {7}});
  EXPECT_EQ(Interrupt(), RepairResult::kTimeoutRenewed);

  for (const SystemCall& endless :
       {SystemCall{SYS_semop, {7}}, SystemCall{SYS_epoll_pwait, {7, 0, 1, UINT32_MAX}}}) {
    thread_.Enter(endless);
    EXPECT_EQ(Interrupt(), RepairResult::kUnharmed);
    EXPECT_EQ(Reissued(), endless);
    EXPECT_FALSE(repair_.is_active());
  }
}

// Here the result has replaced the first argument.
class LostArgumentRepairTest : public testing::Test, public RepairFixture {
 protected:
  LostArgumentRepairTest() : RepairFixture(kFakeArm) { thread_.Enter(kEpollFor100Ms); }
};

TEST_F(LostArgumentRepairTest, AskingTheKernelLeavesTheSignalAsItWas) {
  kernel_.proc_has_first_argument = false;
  Interrupt();
  EXPECT_EQ(Reissued(), kEpollFor100Ms);
  EXPECT_EQ(thread_.stop.value_or(siginfo_t{}).si_signo, SIGCHLD);
}

TEST_F(LostArgumentRepairTest, AnOlderKernelShowsItInProc) {
  kernel_.has_system_call_info = false;
  Interrupt();
  EXPECT_EQ(Reissued(), kEpollFor100Ms);
}

TEST_F(LostArgumentRepairTest, WithoutItNothingIsRepeated) {
  kernel_.has_system_call_info = false;
  kernel_.proc_has_first_argument = false;
  EXPECT_EQ(Interrupt(), RepairResult::kInterrupted);
  EXPECT_FALSE(thread_.ReissuedCall());
  EXPECT_EQ(thread_.EnteredCall().number, kNoSystemCall);
}

TEST_F(LostArgumentRepairTest, TheInterruptionByAHandledSignalStandsWhenItsHandlerReturns) {
  thread_.Exit(-EINTR);
  thread_.StopFor(SignalInfo(SIGALRM));
  repair_.OnNoticedSignal(kernel_.RegistersOf(thread_));
  EXPECT_EQ(StopForIgnoredSignal(), RepairResult::kUnharmed);
  EXPECT_FALSE(thread_.ReissuedCall());
}

}  // namespace
}  // namespace xprof
