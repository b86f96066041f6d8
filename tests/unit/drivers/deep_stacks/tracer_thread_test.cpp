#include "drivers/deep_stacks/tracer_thread.h"

#include <gmock/gmock.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <csignal>
#include <semaphore>
#include <vector>

namespace xprof {
namespace {

class TracerThreadTest : public testing::Test {
 protected:
  // Plays the agent's main thread.
  void TendUntilDone() {
    while (tracer_.Tend()) woken_.acquire();
  }

  std::counting_semaphore<> woken_{0};
  std::function<void()> body_;
  std::vector<long> tids_;
  TracerThread tracer_{[this] { body_(); }, [this] { woken_.release(); }};
};

TEST_F(TracerThreadTest, AfterLeavingTheBodyRunsAgainOnlyOnceTheOldThreadIsGone) {
  body_ = [this] {
    for (const long tid : tids_) EXPECT_NE(syscall(SYS_tgkill, getpid(), tid, /*signal=*/0), 0);
    tids_.push_back(syscall(SYS_gettid));
    if (tids_.size() == 3) return;
    EXPECT_TRUE(tracer_.Leave([] { return true; }));
  };
  TendUntilDone();
  EXPECT_EQ(tids_.size(), 3U);
}

TEST_F(TracerThreadTest, ABodyThatMayNotLeaveGoesOnOnTheSameThread) {
  body_ = [this] {
    tids_.push_back(syscall(SYS_gettid));
    EXPECT_FALSE(tracer_.Leave([] { return false; }));
  };
  TendUntilDone();
  EXPECT_EQ(tids_.size(), 1U);
}

TEST_F(TracerThreadTest, ClosingWakesABodyThatWaitsForItsAlarms) {
  std::binary_semaphore started{0};
  int woken_by = 0;
  body_ = [&] {
    started.release();
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, TracerThread::WakeSignal());
    const timespec patience{.tv_sec = 30};
    woken_by = sigtimedwait(&awaited, /*info=*/nullptr, &patience);
  };
  ASSERT_TRUE(tracer_.Tend());
  started.acquire();
  tracer_.Close();
  TendUntilDone();
  EXPECT_EQ(woken_by, TracerThread::WakeSignal());
}

}  // namespace
}  // namespace xprof
