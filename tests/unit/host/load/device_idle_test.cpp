#include "host/load/device_idle.h"

#include <gmock/gmock.h>

#include "host/model/device_activity.h"
#include "tests/unit/hand_made_stream.h"

namespace xprof {
namespace {

using namespace made;
using testing::ElementsAre;
using testing::Pair;

// A stream lasts one second. Times here are in milliseconds.
class DeviceIdleTime : public testing::Test {
 protected:
  void Kernel(uint64_t from_ms, uint64_t until_ms, uint32_t thread = 1) {
    stream_.Launch({.queue = queue_,
                    .call_ns = from_ms * kMillisecond,
                    .start_ns = from_ms * kMillisecond,
                    .length_ns = (until_ms - from_ms) * kMillisecond,
                    .thread = thread});
  }

  void Compute(const Code& code, uint64_t from_ms, uint64_t until_ms, uint32_t thread = 1) {
    for (uint64_t ms = from_ms; ms < until_ms; ++ms)
      stream_.Cpu({code}, kMillisecond, thread, ms * kMillisecond + 500);
  }

  Profile Charged() const { return Load({stream_}, Detail::kEverySample, MadeSymbols(), IdleTime::kCharged); }

  std::map<std::string, double> MillisecondsByStack(TimeRange range = {}) const {
    const Profile profile = Charged();
    std::map<std::string, uint64_t> ns_by_stack;
    for (const Sample& sample : profile.samples) {
      const bool is_idle_time = profile.metrics[sample.metric].role == MetricRole::kDeviceIdleTime;
      if (is_idle_time && range.Contains(profile.TimeOf(sample)))
        ns_by_stack[StackText(profile, sample)] += sample.weight;
    }
    std::map<std::string, double> by_stack;
    for (const auto& [stack, ns] : ns_by_stack) by_stack[stack] = static_cast<double>(ns) / kMillisecond;
    return by_stack;
  }

  Stream stream_;
  const uint32_t queue_ = stream_.Queue();
};

TEST_F(DeviceIdleTime, GoesToCallsThenToSamplesAndTheRestToNoThread) {
  stream_.Call(purpose::kBuild, 0, 100 * kMillisecond);
  Compute(kMemcpy, 0, 100);  // Inside the call.
  Compute(kSolve, 100, 300);
  Kernel(350, 900);
  Compute(kQsort, 350, 900);  // Beside the kernel.
  stream_.Call(purpose::kSynchronization, 850 * kMillisecond, 60 * kMillisecond);

  EXPECT_THAT(MillisecondsByStack(),
              ElementsAre(Pair(kHostNotRunningName, 140), Pair("main;helper", 110), Pair("solve", 200)));
  EXPECT_EQ(Total(Charged(), MetricRole::kDeviceIdleTime), 450 * kMillisecond);
  EXPECT_EQ(Charged().SampleCount(), Load({stream_}).SampleCount());
}

TEST_F(DeviceIdleTime, IsTheDoingOfTheThreadThatEndsItAndOnlyThenOfOthers) {
  Compute(kSolve, 0, 400, /*thread=*/1);
  Compute(kQsort, 0, 100, /*thread=*/2);
  Kernel(200, 1000, /*thread=*/2);
  EXPECT_THAT(MillisecondsByStack(), ElementsAre(Pair("qsort", 100), Pair("solve", 100)));
}

TEST_F(DeviceIdleTime, ShortGapsShareTheSamplesThatFallInAny) {
  // A quarter of each millisecond is idle. The samples come at other phases in turn, so a quarter of them
  // fall there.
  for (uint64_t ms = 0; ms < 1000; ++ms) {
    const uint64_t start_ns = ms * kMillisecond + 250 * kMicrosecond;
    stream_.Launch(
        {.queue = queue_, .call_ns = start_ns, .start_ns = start_ns, .length_ns = 750 * kMicrosecond});
    stream_.Cpu({ms % 4 == 0 ? kSolve : kQsort}, kMillisecond, 1,
                ms * kMillisecond + (ms % 4) * 250 * kMicrosecond + 9);
  }
  EXPECT_THAT(MillisecondsByStack(), ElementsAre(Pair("solve", 250)));
}

TEST_F(DeviceIdleTime, LiesWhereItHappened) {
  Kernel(800, 1000);
  EXPECT_THAT(MillisecondsByStack({100 * kMillisecond, 300 * kMillisecond}),
              ElementsAre(Pair(kHostNotRunningName, 200)));
}

TEST_F(DeviceIdleTime, LeavesOutTrialBuildsAndPauses) {
  const uint64_t start_ns = made::Run().start_ns;
  stream_.Write(TrialBuildRecord{start_ns + 100 * kMillisecond, start_ns + 400 * kMillisecond});
  stream_.Write(PauseRecord{.time_ns = start_ns + 800 * kMillisecond, .is_paused = true});
  Kernel(500, 600);

  const Profile profile = Charged();
  EXPECT_EQ(Total(profile, MetricRole::kDeviceIdleTime), 400 * kMillisecond);
  EXPECT_EQ(DeviceActivities(profile).at(0).observed_ns, 500 * kMillisecond);
}

TEST_F(DeviceIdleTime, IsNotMadeUpForCommandsWithoutTimes) {
  Kernel(500, 600);
  stream_.Launch({.queue = queue_, .is_untimed = true});
  EXPECT_FALSE(Charged().FindMetric(MetricRole::kDeviceIdleTime));
}

}  // namespace
}  // namespace xprof
