#include "host/query/device_tasks.h"

#include <gmock/gmock.h>

#include "host/model/device_activity.h"
#include "host/query/selection.h"
#include "tests/unit/host/query/rows.h"

namespace xprof {
namespace {

using namespace made;
using testing::ElementsAre;
using testing::FieldsAre;

std::vector<ComputingTask> ComputingTasksIn(const Profile& profile) {
  return GroupComputingTasks(profile, Query(), By({DimensionId::kComputingTask}));
}

std::vector<std::pair<std::string, uint64_t>> DeviceBusyTimes(const Profile& profile) {
  std::vector<std::pair<std::string, uint64_t>> times;
  for (const DeviceActivity& activity : DeviceActivities(profile)) {
    times.emplace_back(profile.devices[activity.device].name, activity.BusyNs());
  }
  return times;
}

// Its kernel runs from 100 to 860 ms after its start. Each rank's own clock has a different origin.
Stream RankWithOneKernel(const std::string& host, int64_t rank, uint64_t unix_ns = kSecond) {
  Stream stream({.host = host, .rank = rank, .start_ns = (rank + 1) * 50 * kSecond, .unix_ns = unix_ns});
  stream.Launch({.queue = stream.Queue({.uuid = "same"}),
                 .start_ns = 100 * kMillisecond,
                 .length_ns = 760 * kMillisecond});
  return stream;
}

TEST(ComputingTasks, HaveTheirTimesAndBytesAndTheLongestComesFirst) {
  Stream stream;
  const uint32_t queue = stream.Queue();
  stream.Cpu({kMain}, 999);
  stream.Launch({.queue = queue, .name = "copy", .call_ns = 1, .start_ns = 2, .length_ns = 6, .bytes = 64});
  stream.Launch({.queue = queue, .call_ns = 10, .start_ns = 13, .length_ns = 50});
  stream.Launch({.queue = queue, .call_ns = 20, .start_ns = 70, .length_ns = 30});

  for (const Detail detail : {Detail::kEverySample, Detail::kSums}) {
    const Profile profile = Load({stream}, detail);
    const std::vector<ComputingTask> tasks = ComputingTasksIn(profile);
    ASSERT_EQ(tasks.size(), 2U);
    EXPECT_EQ(tasks[0].keys.at(0).text, "saxpy");
    EXPECT_THAT(tasks[0].totals.durations_ns, ElementsAre(30, 50));
    EXPECT_EQ(tasks[0].totals.device_ns, 80U);
    EXPECT_EQ(tasks[0].totals.queued_ns, 53U);
    EXPECT_EQ(tasks[0].totals.host_ns, 2U);
    EXPECT_EQ(tasks[0].totals.call_count, 2U);
    EXPECT_EQ(tasks[1].totals.bytes, 64U);
  }
}

TEST(ComputingTasks, WorkSizesStayApartInRowsAndAddUpByName) {
  Stream stream;
  const uint32_t queue = stream.Queue();
  stream.Launch({.queue = queue, .length_ns = 7, .global_size = "16"});
  stream.Launch({.queue = queue, .length_ns = 5, .global_size = "32"});
  stream.Launch({.queue = queue, .name = "other", .length_ns = 100});
  const Profile profile = Load({stream});
  EXPECT_EQ(ComputingTasksIn(profile).size(), 3U);
  EXPECT_THAT(TotalsOfComputingTask(profile, "saxpy").durations_ns, ElementsAre(5, 7));
}

TEST(ComputingTasks, ASyclKernelIsDemangledAndGoesByAllItsNames) {
  Stream stream;
  stream.Launch({.queue = stream.Queue(), .name = "_ZTSZZ4mainENKUlvE_clEvE5Scale", .length_ns = 70});
  stream.Launch({.queue = stream.Queue(), .name = "other", .length_ns = 20});
  const std::string demangled = "main::{lambda()#1}::operator()() const::Scale";
  EXPECT_EQ(ComputingTasksIn(Load({stream})).front().keys.front().text, demangled);

  for (const std::string name : {demangled.c_str(), "Scale", "_ZTSZZ4mainENKUlvE_clEvE5Scale"}) {
    const Selection selection{
        .filters = {{.dimension = &GetDimension(DimensionId::kComputingTask), .value = name}}};
    EXPECT_EQ(Total(Selected(Load({stream}), selection, Query()), MetricRole::kDeviceTime), 70U) << name;
  }
}

TEST(ComputingTasks, AGpusSamplesJoinTheirKernelUnlessItHasSeveralSizes) {
  Stream stream;
  const uint32_t queue = stream.Queue();
  stream.Launch({.queue = queue, .name = "one_size", .length_ns = 70});
  stream.Launch({.queue = queue, .name = "two_sizes", .length_ns = 20, .global_size = "8"});
  stream.Launch({.queue = queue, .name = "two_sizes", .length_ns = 10, .global_size = "16"});
  for (const char* kernel : {"one_size", "two_sizes"}) {
    const uint32_t labels = stream.Labels({{label::kComputingTask, kernel}, {label::kDevice, "GPU"}}, queue);
    stream.WriteAt(0, SampleRecord{.stack = stream.Stack({kSolve}),
                                   .thread = 1,
                                   .metric = stream.Metric(MetricRole::kGpuStallSamples),
                                   .weight = 9,
                                   .labels = labels});
  }

  const Profile profile = Load({stream});
  std::vector<std::tuple<std::string, size_t, size_t>> rows;
  for (const auto& [keys, totals] : ComputingTasksIn(profile)) {
    rows.emplace_back(profile.LabelOf(totals.labels, label::kGlobalSize), totals.RunCount(),
                      totals.gpu_samples.size());
  }
  EXPECT_THAT(rows, ElementsAre(FieldsAre("1024", 1, 1), FieldsAre("8", 1, 0), FieldsAre("16", 1, 0),
                                FieldsAre("various", 0, 1)));
}

TEST(ComputingTasks, EqualGpusDoNotMerge) {
  Stream stream;
  stream.Launch({.queue = stream.Queue({.bus_address = "0000:3a:00.0"}), .length_ns = 70});
  stream.Launch({.queue = stream.Queue({.bus_address = "0000:9b:00.0"}), .length_ns = 20});

  const Profile profile = Load({stream});
  EXPECT_THAT(DeviceBusyTimes(profile),
              ElementsAre(FieldsAre("GPU (0000:3a:00.0)", 70), FieldsAre("GPU (0000:9b:00.0)", 20)));
  const std::vector<ComputingTask> tasks = ComputingTasksIn(profile);
  ASSERT_EQ(tasks.size(), 2U);
  EXPECT_EQ(profile.LabelOf(tasks[1].totals.labels, label::kDevice), "GPU (0000:9b:00.0)");
  EXPECT_EQ(tasks[1].totals.call_count, 1U);
}

TEST(DeviceBusy, CommandsThatOverlapCountOnce) {
  Stream stream;
  const uint32_t queue = stream.Queue();
  const uint32_t other_queue = stream.Queue();
  stream.Launch({.queue = queue, .start_ns = 200, .length_ns = 10});
  stream.Launch({.queue = queue, .start_ns = 10, .length_ns = 90});
  stream.Launch({.queue = other_queue, .start_ns = 20, .length_ns = 10});
  stream.Launch({.queue = other_queue, .start_ns = 50, .length_ns = 70});
  EXPECT_THAT(DeviceBusyTimes(Load({stream})), ElementsAre(FieldsAre("GPU", 120)));
}

TEST(DeviceBusy, FourRanksOnFourHostsAreEachBusyForTheirOwnTime) {
  const Profile profile = Load({RankWithOneKernel("a", 0), RankWithOneKernel("b", 1),
                                RankWithOneKernel("c", 2), RankWithOneKernel("d", 3)});
  constexpr uint64_t kBusyNs = 760 * kMillisecond;
  EXPECT_THAT(DeviceBusyTimes(profile),
              ElementsAre(FieldsAre("GPU (a)", kBusyNs), FieldsAre("GPU (b)", kBusyNs),
                          FieldsAre("GPU (c)", kBusyNs), FieldsAre("GPU (d)", kBusyNs)));
}

TEST(DeviceBusy, RanksThatShareADeviceAreUnitedOnTheResultsClock) {
  const Profile profile =
      Load({RankWithOneKernel("a", 0), RankWithOneKernel("a", 1), RankWithOneKernel("a", 2),
            RankWithOneKernel("a", 3, /*unix_ns=*/kSecond + 40 * kMillisecond)});
  EXPECT_THAT(DeviceBusyTimes(profile), ElementsAre(FieldsAre("GPU", 800 * kMillisecond)));
}

}  // namespace
}  // namespace xprof
