#include "drivers/deep_stacks/stop_trigger.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

namespace xprof {
namespace {

perf::Attr ShortTimer() {
  perf::Attr attr;
  attr.type = perf::kTypeSoftware;
  attr.config = perf::kCpuClock;
  attr.flags = perf::kDisabled | perf::kUserCodeOnly;
  attr.period = kMillisecond;
  return attr;
}

// Reading a CPU clock is a system call, so the work between two readings keeps the process in user code.
void WorkForManyPeriods() {
  constexpr int kStepsBetweenReadings = 100000;
  [[maybe_unused]] volatile int latest_step = 0;
  while (NowNs(CLOCK_PROCESS_CPUTIME_ID) < 50 * kMillisecond) {
    for (int step = 0; step < kStepsBetweenReadings; ++step) latest_step = step;
  }
}

// The trigger is on a real child, which nobody traces. The child works only when the test lets it.
class PerfStopTriggerTest : public testing::Test {
 protected:
  void SetUp() override {
    Pipe ready;
    child_ = fork();
    ASSERT_GE(child_, 0);
    if (child_ == 0) BecomeChild(ready);

    char byte = 0;
    ASSERT_EQ(ReadSome(ready.read_end.get(), &byte, sizeof byte), 1);
    if (!trigger_.Open(child_)) GTEST_SKIP() << "this kernel refuses perf_event: " << ErrnoText(errno);
  }

  void TearDown() override {
    if (child_ <= 0) return;
    kill(child_, SIGKILL);
    waitpid(child_, /*status=*/nullptr, /*options=*/0);
  }

  [[noreturn]] void BecomeChild(const Pipe& ready) {
    gate_.write_end.Reset();
    WriteAll(ready.write_end.get(), "r");
    ReadToEnd(gate_.read_end.get(), /*max_bytes=*/1);
    WorkForManyPeriods();
    _exit(EXIT_SUCCESS);
  }

  // Returns CLD_STOPPED or CLD_EXITED.
  int LetChildWork() {
    gate_.write_end.Reset();
    siginfo_t end{};
    waitid(P_PID, static_cast<id_t>(child_), &end, WEXITED | WSTOPPED | WNOWAIT);
    return end.si_code;
  }

  Pipe gate_;
  pid_t child_ = -1;
  PerfStopTrigger trigger_{ShortTimer()};
};

TEST_F(PerfStopTriggerTest, AnArmedTriggerStopsTheThread) {
  trigger_.Arm();
  EXPECT_EQ(LetChildWork(), CLD_STOPPED);
}

TEST_F(PerfStopTriggerTest, AClosedTriggerIsSilentThoughAForkStillHoldsItsEvent) {
  const UniqueFd held_by_fork(dup(trigger_.descriptor()));
  trigger_.Arm();
  trigger_.Close();
  EXPECT_EQ(LetChildWork(), CLD_EXITED);
}

}  // namespace
}  // namespace xprof
