#include "drivers/tracee/timer_installer.h"

#include <gmock/gmock.h>
#include <sys/syscall.h>

#include "drivers/tracee/sample_signal.h"
#include "tests/unit/drivers/tracee/fake_kernel.h"

namespace xprof {
namespace {

constexpr SystemCall kOwnRead{SYS_read, {3, kFakeDataAddress, 100, 4, 5, 6}};

class TimerInstallerTest : public testing::TestWithParam<const FakeMachine*> {
 protected:
  // Returns what the kernel would run, after any detour.
  SystemCall Enter() {
    const SystemCall first = EnterOnce(kOwnRead);
    if (first.number != SYS_getpid) return first;

    const uint64_t own_mask = thread_.blocked;
    ExitOnce(kFakePid);
    EXPECT_EQ(thread_.blocked, UINT64_MAX);
    const SystemCall second = EnterOnce(thread_.ReissuedCall().value_or(SystemCall()));
    EXPECT_EQ(thread_.blocked, own_mask);
    return second;
  }

  SystemCall EnterOnce(const SystemCall& call) {
    thread_.Enter(call);
    TraceeRegisters registers = kernel_.RegistersOf(thread_);
    timer_.OnSystemCallEntry(registers, /*interval_ns=*/1500 * kMillisecond, stale_timers_);
    return thread_.EnteredCall();
  }

  void ExitOnce(int64_t result) {
    thread_.Exit(result);
    TraceeRegisters registers = kernel_.RegistersOf(thread_);
    timer_.OnSystemCallExit(registers);
  }

  // Whatever has happened, the thread must find its memory unchanged, and make its own system call.
  void Exit(int64_t result) {
    ExitOnce(result);
    EXPECT_EQ(thread_.ReissuedCall(), kOwnRead);
    EXPECT_TRUE(kernel_.memory == memory_before_);
  }

  FakeKernel kernel_{*GetParam()};
  FakeThread& thread_ = kernel_.Add(kFakeTask);
  const std::string memory_before_ = kernel_.memory;
  std::vector<int> stale_timers_;
  TimerInstaller timer_;
};

INSTANTIATE_TEST_SUITE_P(, TimerInstallerTest, testing::Values(&kFakeX86, &kFakeArm, &kFakeRiscv),
                         [](const auto& test) { return test.param->name; });

TEST_P(TimerInstallerTest, TwoBorrowedSystemCallsMakeAndArmTheTimer) {
  thread_.blocked = SignalBit(SIGUSR1);
  const SystemCall create = Enter();
  ASSERT_EQ(create.number, SYS_timer_create);
  const auto event = kernel_.Peek<sigevent>(create.arguments[1]);
  EXPECT_EQ(event.sigev_notify, SIGEV_THREAD_ID);
  EXPECT_EQ(event.sigev_signo, kSampleSignal);
  EXPECT_EQ(event._sigev_un._tid, kFakePid);
  siginfo_t info = SignalInfo(kSampleSignal, SI_TIMER);
  EXPECT_FALSE(IsFromOurTimer(info));
  info.si_value = event.sigev_value;
  EXPECT_TRUE(IsFromOurTimer(info));
  kernel_.Poke(create.arguments[2], /*value=*/9);
  Exit(/*result=*/0);
  EXPECT_TRUE(timer_.has_work());

  const SystemCall arm = Enter();
  ASSERT_EQ(arm.number, SYS_timer_settime);
  EXPECT_EQ(arm.arguments[0], 9U);
  const auto times = kernel_.Peek<itimerspec>(arm.arguments[2]);
  for (const timespec& time : {times.it_value, times.it_interval}) {
    EXPECT_EQ(time.tv_sec, 1);
    EXPECT_EQ(time.tv_nsec, 500000000);
  }
  Exit(/*result=*/0);
  EXPECT_TRUE(timer_.is_armed());
}

TEST_P(TimerInstallerTest, TheTimersOfEndedThreadsAreDeletedFirst) {
  stale_timers_ = {4};
  EXPECT_EQ(Enter(), (SystemCall{SYS_timer_delete, {4}}));
  Exit(-EINVAL);
  EXPECT_EQ(Enter().number, SYS_timer_create);
  EXPECT_TRUE(timer_.has_work());
}

TEST_P(TimerInstallerTest, ASystemCallThatCouldNotBeMadeAgainIsNotBorrowed) {
  const SystemCall kill_group{SYS_kill, {static_cast<uint64_t>(-514), SIGTERM}};
  const bool is_left_alone = EnterOnce(kill_group) == kill_group;
  EXPECT_EQ(is_left_alone, GetParam() == &kFakeRiscv);
  EXPECT_TRUE(timer_.has_work());
}

TEST_P(TimerInstallerTest, ARefusalEndsTheAttempts) {
  Enter();
  Exit(-EAGAIN);
  EXPECT_TRUE(timer_.has_failed());
  EXPECT_FALSE(timer_.has_timer());
}

TEST_P(TimerInstallerTest, WithNoMemoryBelowTheStackTheSystemCallIsLeftAlone) {
  thread_.sp() = kFakeMemoryAddress;
  EXPECT_EQ(Enter(), kOwnRead);
  EXPECT_TRUE(timer_.has_failed());
  EXPECT_FALSE(timer_.is_in_system_call());
}

}  // namespace
}  // namespace xprof
