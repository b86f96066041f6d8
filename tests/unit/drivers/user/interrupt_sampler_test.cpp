#include "drivers/user/interrupt_sampler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/syscall.h>

#include "tests/unit/drivers/recording_sink.h"
#include "tests/unit/drivers/tracee/fake_kernel.h"

namespace xprof {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;

// The fake kernel, with a stat file that a test can write.
class KernelWithStat final : public TraceeAccess {
 public:
  const TraceeAbi& abi() const override { return fake.abi(); }
  uint64_t NowNs() override { return fake.NowNs(); }
  long Ptrace(int request, pid_t tid, uint64_t address, uint64_t data) override {
    return fake.Ptrace(request, tid, address, data);
  }
  ssize_t ReadMemoryUpTo(pid_t tid, uint64_t address, void* data, size_t size) override {
    return fake.ReadMemoryUpTo(tid, address, data, size);
  }
  void SendSignal(TaskId task, int signal) override { fake.SendSignal(task, signal); }
  std::string ReadStatus(TaskId task) override { return fake.ReadStatus(task); }
  std::vector<std::string> ReadStat(TaskId /*task*/) override { return stat; }
  uint64_t ReadRunTimeNs(TaskId task) override { return fake.ReadRunTimeNs(task); }
  BlockedSystemCall ReadBlockedSystemCall(TaskId task) override { return fake.ReadBlockedSystemCall(task); }
  std::vector<pid_t> ListThreads(pid_t pid) override { return fake.ListThreads(pid); }
  bool HasChildren(TaskId task) override { return fake.HasChildren(task); }
  bool HasEnded(TaskId task) override { return fake.HasEnded(task); }

  FakeKernel fake;
  std::vector<std::string> stat = fake.ReadStat(kFakeTask);
};

class InterruptSamplerTest : public ::testing::Test {
 protected:
  InterruptSamplerTest() { Visit(/*user_ticks=*/100, /*system_ticks=*/50); }

  void Visit(int user_ticks, int system_ticks) {
    kernel_.stat[kStatState] = "R";
    kernel_.stat[kStatUserTime] = std::to_string(user_ticks);
    kernel_.stat[kStatSystemTime] = std::to_string(system_ticks);
    offers_.Offer({kFakeTask.pid});
    sampler_.Tick(kernel_.NowNs());
  }
  void Stop(int signal, int event = 0) {
    thread_.stop = SignalInfo(signal);
    sampler_.OnChildStatus(kFakePid, event << 16 | signal << 8 | 0x7f);
  }

  KernelWithStat kernel_;
  FakeThread& thread_ = kernel_.fake.Add(kFakeTask);
  ProcessOffers offers_;
  RecordingSink sink_;
  InterruptSampler sampler_{kernel_, {.offers = &offers_}, sink_};
};

TEST_F(InterruptSamplerTest, AComputingThreadIsSampledForItsUserTimeAndLetGo) {
  EXPECT_FALSE(thread_.was_interrupted);
  Visit(103, 50);
  ASSERT_TRUE(thread_.was_interrupted);
  Stop(SIGTRAP, kPtraceEventStop);
  EXPECT_THAT(sink_.samples, ElementsAre(Field(&StackSample::weight, 30 * kMillisecond)));
  EXPECT_THAT(thread_.restarts, ElementsAre(FakeRestart{PTRACE_DETACH, 0}));
  EXPECT_THAT(thread_.sent_signals, IsEmpty());
}

TEST_F(InterruptSamplerTest, AThreadThatHasHadSystemTimeOrIsBlockedIsLeftAlone) {
  Visit(103, 51);
  thread_.blocked_in.state = BlockedSystemCall::State::kInSystemCall;
  Visit(106, 51);
  EXPECT_FALSE(thread_.was_interrupted);
}

TEST_F(InterruptSamplerTest, TheTimeInAPauseWeighsNothing) {
  sampler_.SetPaused(false);
  Visit(200, 50);
  Visit(201, 50);
  Stop(SIGTRAP, kPtraceEventStop);
  EXPECT_THAT(sink_.samples, ElementsAre(Field(&StackSample::weight, 10 * kMillisecond)));
}

TEST_F(InterruptSamplerTest, ASignalThatComesFirstIsPassedOn) {
  Visit(103, 50);
  Stop(SIGTERM);
  EXPECT_THAT(thread_.restarts, ElementsAre(FakeRestart{PTRACE_DETACH, SIGTERM}));
}

TEST_F(InterruptSamplerTest, AWriteThatTheStopHasCutShortIsFinished) {
  Visit(103, 50);
  thread_.Enter({SYS_write, {1, kFakeDataAddress, 1000}});
  thread_.Exit(400);
  Stop(SIGTRAP, kPtraceEventStop);
  const SystemCall rest{SYS_write, {1, kFakeDataAddress + 400, 600}};
  ASSERT_EQ(thread_.ReissuedCall(), rest);

  thread_.Enter(rest);
  Stop(kSystemCallStop);
  thread_.Exit(600);
  Stop(kSystemCallStop);
  EXPECT_EQ(thread_.result(), 1000);
  EXPECT_EQ(thread_.restarts.back(), (FakeRestart{PTRACE_DETACH, 0}));
}

TEST_F(InterruptSamplerTest, ARefusalIsExplained) {
  kernel_.fake.may_seize = false;
  Visit(103, 50);
  EXPECT_TRUE(offers_.RefusalOf(kFakeTask.pid).failed());
}

}  // namespace
}  // namespace xprof
