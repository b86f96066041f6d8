#include "target/inject/client/poller.h"

#include <gtest/gtest.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

namespace xprof::tracer {
namespace {

constexpr int kStatusAfterDestructor = 1;

pthread_key_t runtime_key;
std::atomic<bool> has_polled{false};

void PollRuntimeWithThreadData() {
  pthread_setspecific(runtime_key, &runtime_key);
  has_polled = true;
}

// It takes as long as ten polls.
void TearDownRuntime() { std::this_thread::sleep_for(std::chrono::milliseconds(100)); }

[[noreturn]] void PollAndExit() {
  pthread_key_create(&runtime_key, [](void* /*data*/) { std::_Exit(kStatusAfterDestructor); });
  (void)std::atexit(TearDownRuntime);
  KeepPolling(PollRuntimeWithThreadData);
  while (!has_polled) std::this_thread::yield();
  std::exit(0);  // NOLINT(concurrency-mt-unsafe): no other thread calls it.
}

TEST(PollerDeathTest, ItsThreadRunsNoDestructorOfARuntimeWhileTheAppExits) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(PollAndExit(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace xprof::tracer
