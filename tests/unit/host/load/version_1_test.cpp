#include "host/load/version_1.h"

#include <gtest/gtest.h>

#include "tests/unit/hand_made_stream.h"

namespace xprof {
namespace {

using namespace made;

// A stream as release 0.1.0 wrote it: its metrics have only names, and it has no tracks and no slices.
class Version1Conversion : public testing::Test {
 protected:
  void AddSample(const std::string& metric, uint64_t time_ns, uint64_t weight, uint64_t since_cause_ns = 0) {
    Version1SampleRecord sample;
    sample.stack = stream_.Stack({kMain});
    sample.thread = 1;
    sample.metric = stream_.Declare(
        {.name = metric, .unit = metric == "Data Transferred" ? Unit::kBytes : Unit::kEvents});
    sample.weight = weight;
    sample.labels = labels_;
    sample.since_cause_ns = since_cause_ns;
    stream_.WriteAt(time_ns, sample);
  }

  Stream stream_{{.version = 1}};
  uint32_t labels_ = kNoLabels;
};

TEST_F(Version1Conversion, NamesGiveRoles) {
  EXPECT_EQ(ConvertVersion1Metric({.name = "CPU Time"}).role, MetricRole::kCpuTime);
  EXPECT_EQ(ConvertVersion1Metric({.name = "Thread Hold Time"}).role, MetricRole::kThreadHoldTime);
  EXPECT_EQ(ConvertVersion1Metric({.name = "Call Count"}).role, MetricRole::kCallCount);
  EXPECT_EQ(ConvertVersion1Metric({.name = "counting run"}).role, MetricRole::kOther);
  EXPECT_EQ(ConvertVersion1Metric(MakeEventMetric("Wait Time", /*id=*/1)).role, MetricRole::kEvent);
}

TEST_F(Version1Conversion, AWaitsTwoSamplesBecomeOneSliceAndCountOnce) {
  AddSample("Wait Time", 10, 300);
  AddSample("Wait Count", 10, 1);

  const Profile profile = Load({stream_});
  ASSERT_EQ(profile.slices.size(), 1U);
  EXPECT_EQ(profile.StartOf(profile.slices[0]), 10U);
  EXPECT_EQ(profile.LengthOf(profile.slices[0]), 300U);
  EXPECT_EQ(profile.EndOfSamples(profile.slices[0]), 2U);
  EXPECT_EQ(Total(profile, MetricRole::kWaitCount), 1U);
}

TEST_F(Version1Conversion, EveryTracedTimeBecomesASliceAndNothingElseDoes) {
  for (const char* metric :
       {"Preemption Time", "Host API Time", "Task Time", "Task Count", "Call Count", "CPU Time"}) {
    AddSample(metric, 0, 1);
  }
  EXPECT_EQ(Load({stream_}).slices.size(), 3U);
}

TEST_F(Version1Conversion, DeviceWorkGetsItsQueueFromItsLabels) {
  labels_ = stream_.Labels({{"device", "Arc"}, {"queue", "3"}});
  AddSample("Device Time", 25, 40, /*since_cause_ns=*/15);
  AddSample("Data Transferred", 25, 4096);
  AddSample("Device Time", 70, 5);

  const Profile profile = Load({stream_});
  ASSERT_EQ(profile.slices.size(), 2U);
  const Slice& transfer = profile.slices[0];
  EXPECT_EQ(profile.QueueName(transfer.track), "Arc, queue 3 of process 50");
  EXPECT_EQ(profile.slices[1].track, transfer.track);
  EXPECT_EQ(profile.BytesOf(transfer), 4096U);
  EXPECT_EQ(profile.CauseTimeOf(transfer), 10U);
}

TEST_F(Version1Conversion, AWaitWhoseCountIsLostDoesNotTakeAnotherThreads) {
  AddSample("Wait Time", 10, 300);
  stream_.Weigh(stream_.Declare({.name = "Wait Count"}), {kMain}, 1, /*thread=*/2);
  const Profile profile = Load({stream_});
  EXPECT_EQ(profile.EndOfSamples(profile.slices.at(0)), 1U);
}

}  // namespace
}  // namespace xprof
