#include "host/load/task_labels.h"

#include <gmock/gmock.h>

#include "tests/unit/hand_made_stream.h"

namespace xprof {
namespace {

using namespace made;
using testing::ElementsAre;

// The task of each sample of the metric, in order.
std::vector<std::string> TasksOfSamples(const Profile& profile, MetricRole role) {
  std::vector<std::string> tasks;
  for (const Sample& sample : profile.samples) {
    if (profile.metrics[sample.metric].role == role) {
      tasks.push_back(profile.LabelOf(sample.labels, label::kTask));
    }
  }
  return tasks;
}

TEST(TaskLabels, ASampleBelongsToTheInnermostTaskAroundIt) {
  Stream stream;
  for (const uint64_t time_ns : {9, 10, 19, 20, 45, 50, 109, 110}) {
    stream.Cpu({kMain}, 1, /*thread=*/1, time_ns);
  }
  stream.Task("first", 10, 10);
  stream.Task("second", 40, 10);
  stream.Task("outer", 10, 100);

  const Profile profile = Load({stream});
  EXPECT_THAT(TasksOfSamples(profile, MetricRole::kCpuTime),
              ElementsAre("", "first", "first", "outer", "second", "outer", "outer", ""));
  EXPECT_THAT(TasksOfSamples(profile, MetricRole::kTaskCount), ElementsAre("first", "second", "outer"));
}

TEST(TaskLabels, ATaskHoldsOnlyForItsOwnThreadAndStream) {
  Stream with_task;
  with_task.Task("phase", 0, 100);
  with_task.Cpu({kMain}, 1, /*thread=*/2, /*time_ns=*/5);
  Stream without;
  without.Cpu({kMain}, 1, /*thread=*/1, /*time_ns=*/5);
  EXPECT_THAT(TasksOfSamples(Load({with_task, without}), MetricRole::kCpuTime), ElementsAre("", ""));
}

TEST(TaskLabels, DeviceWorkBelongsToTheTaskThatLaunchedIt) {
  Stream stream;
  stream.Task("launching", 0, 10);
  stream.Task("later", 10, 100);
  stream.Launch({.queue = stream.Queue(), .call_ns = 5, .start_ns = 50, .length_ns = 20, .bytes = 8});
  stream.Cpu({kMain}, 1, /*thread=*/1, /*time_ns=*/60);

  const Profile profile = Load({stream});
  for (const MetricRole role :
       {MetricRole::kHostApiTime, MetricRole::kDeviceTime, MetricRole::kTransferBytes}) {
    EXPECT_THAT(TasksOfSamples(profile, role), ElementsAre("launching"));
  }
  EXPECT_THAT(TasksOfSamples(profile, MetricRole::kCpuTime), ElementsAre("later"));
  EXPECT_EQ(profile.LabelOf(profile.SampleOf(profile.slices.back()).labels, label::kComputingTask), "saxpy");
}

}  // namespace
}  // namespace xprof
