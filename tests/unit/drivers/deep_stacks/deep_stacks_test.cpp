#include "drivers/deep_stacks/deep_stacks.h"

#include <gmock/gmock.h>
#include <csignal>

#include "target/arch/arch.h"
#include "tests/unit/drivers/tracee/fake_kernel.h"
#include "tests/unit/drivers/tracee/stop_sink.h"

namespace xprof {
namespace {

// No tracer starts here, since nothing calls Tend(). That a thread is adopted shows in the main thread's
// wake-up.
class DeepStacksTest : public testing::Test {
 protected:
  static constexpr uint64_t kCopyBytes = 1024;
  static constexpr uint64_t kBeyondCopy = 2 * kCopyBytes;
  static constexpr uint64_t kWithinCopy = kCopyBytes / 2;

  DeepStacksTest() {
    struct sigaction counting {};
    counting.sa_handler = [](int) { wake_ups = wake_ups + 1; };
    sigaction(SIGCHLD, &counting, &saved_action_);
    wake_ups = 0;
    sink_.stack_end = StackEnd::kCopyExhausted;
  }
  ~DeepStacksTest() override { sigaction(SIGCHLD, &saved_action_, nullptr); }

  // The unwinder has asked for the word at this depth, and the copy did not hold it.
  void Deliver(uint64_t depth_bytes, uint64_t time_ns = 0, TaskId task = kFakeTask) {
    Registers registers;
    registers.Set(NativeArch().roles.sp, kFakeSp);
    StackMemory memory;
    uint64_t word = 0;
    EXPECT_FALSE(memory.Read(kFakeSp + depth_bytes, word));

    StackSample sample{.time_ns = time_ns, .task = task};
    sample.weight = weight_;
    sample.stack = {.kernel_chain = kernel_chain_, .registers = &registers, .memory = &memory};
    deep_.Deliver(sample);
  }

  static inline volatile sig_atomic_t wake_ups = 0;
  struct sigaction saved_action_ {};
  std::vector<uint64_t> kernel_chain_;
  StopSink sink_;
  uint64_t weight_ = kMillisecond;
  DeepStacks deep_{std::vector<DeepEvent>{{.attr = {.period = kMillisecond}}}, kCopyBytes, /*limit_bytes=*/0,
                   sink_, [] {}};
};

TEST_F(DeepStacksTest, AThreadIsAdoptedOnceAndKeepsItsSamplesUntilAStopCoversThem) {
  Deliver(kBeyondCopy);
  Deliver(kBeyondCopy);
  EXPECT_EQ(wake_ups, 1);
  EXPECT_EQ(sink_.weights.size(), 2U);
}

TEST_F(DeepStacksTest, TheFastSamplesOfTheStartLeadToStopsOnlyOnceTheyAddUpToAPeriod) {
  weight_ = kMillisecond / 10;
  for (int sample = 0; sample < 9; ++sample) Deliver(kBeyondCopy);
  EXPECT_EQ(wake_ups, 0);
  Deliver(kBeyondCopy);
  EXPECT_EQ(wake_ups, 1);
}

TEST_F(DeepStacksTest, NeitherASampleInTheKernelNorAStackThatEndsOtherwiseLeadsToStops) {
  kernel_chain_ = {1};
  Deliver(kBeyondCopy);
  kernel_chain_.clear();
  sink_.stack_end = StackEnd::kCapped;
  Deliver(kBeyondCopy);
  EXPECT_EQ(wake_ups, 0);
  EXPECT_EQ(sink_.weights.size(), 2U);
}

TEST_F(DeepStacksTest, AnUntouchedPageLeadsToStopsOnlyIfItLasts) {
  for (uint64_t ms = 0; ms < 50; ++ms) Deliver(kWithinCopy, kSecond + ms * kMillisecond);
  EXPECT_EQ(wake_ups, 0);
  Deliver(kWithinCopy, kSecond + 50 * kMillisecond);
  EXPECT_EQ(wake_ups, 1);
}

TEST_F(DeepStacksTest, AWaitForACpuDoesNotMakeAnUntouchedPageLast) {
  Deliver(kWithinCopy, kSecond);
  Deliver(kWithinCopy, 2 * kSecond);
  Deliver(kWithinCopy, 2 * kSecond + kMillisecond);
  EXPECT_EQ(wake_ups, 0);
}

TEST_F(DeepStacksTest, AnUntouchedPageThatIsSeldomSampledButKeepsComingLeadsToStops) {
  for (uint64_t second = 1; second <= 6; ++second) Deliver(kWithinCopy, second * kSecond);
  EXPECT_EQ(wake_ups, 1);
}

TEST_F(DeepStacksTest, ThreadsBeyondTheLimitAreLeftCutWithANote) {
  for (uint32_t index = 0; index <= 512; ++index)
    Deliver(kBeyondCopy, /*time_ns=*/0, {kFakePid, kFakePid + index});
  EXPECT_EQ(wake_ups, 512);
  EXPECT_THAT(sink_.notes, testing::ElementsAre(testing::HasSubstr("over 512 threads")));
}

}  // namespace
}  // namespace xprof
