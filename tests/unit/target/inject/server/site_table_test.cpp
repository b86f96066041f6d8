#include "target/inject/server/site_table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "tests/unit/target/inject/server/kept_traces.h"

namespace xprof {
namespace {

class TracedSites : public testing::Test {
 protected:
  static QueueDescription QueueOn(const std::string& uuid, uint64_t number = 1) {
    return {.number = number, .device = {.name = "GPU", .identity = {.uuid = uuid}}};
  }

  uint32_t AddLaunch(const std::vector<uint64_t>& return_addresses = {}, uint64_t libraries_version = 1) {
    return sites_.AddCallSite(pid_, {.api = "OpenCL",
                                     .call = "clEnqueueTask",
                                     .kernel = "add",
                                     .queue = QueueOn("aa"),
                                     .return_addresses = return_addresses,
                                     .end = StackEnd::kComplete,
                                     .libraries_version = libraries_version});
  }

  const TracedSite& HostSiteOf(uint32_t site) {
    sites_.Record(pid_, {.site = site, .call_start_ns = 1, .call_end_ns = 2});
    return sink_.slices.back().site;
  }

  const pid_t pid_ = getpid();
  KeptTraces sink_;
  TraceSiteTable sites_{sink_};
};

TEST_F(TracedSites, ALaunchIsASliceOnItsThreadAndOneOnItsQueue) {
  sites_.Record(pid_, {.site = AddLaunch(),
                       .tid = 7,
                       .call_start_ns = 100,
                       .call_end_ns = 130,
                       .device_start_ns = 500,
                       .device_duration_ns = 80,
                       .bytes = 64});
  ASSERT_EQ(sink_.slices.size(), 2u);
  const KeptTraces::KeptSlice& call = sink_.slices[0];
  const KeptTraces::KeptSlice& kernel = sink_.slices[1];

  EXPECT_EQ(sink_.RoleOf(call), MetricRole::kHostApiTime);
  EXPECT_EQ(call.start_ns, 100u);
  EXPECT_EQ(call.record.length_ns, 30u);
  EXPECT_EQ(call.record.track, kOwnThreadTrack);
  EXPECT_EQ(call.record.bytes, 0u);

  EXPECT_EQ(sink_.RoleOf(kernel), MetricRole::kDeviceTime);
  EXPECT_EQ(kernel.start_ns, 500u);
  EXPECT_EQ(kernel.record.length_ns, 80u);
  EXPECT_EQ(kernel.record.since_cause_ns, 400u);
  EXPECT_EQ(kernel.record.bytes, 64u);
  EXPECT_EQ(kernel.thread.tid, 7u);
  EXPECT_EQ(sink_.tracks.at(kernel.record.track - 1).kind, TrackKind::kQueue);
  EXPECT_EQ(sink_.named_images.at(kernel.site.frames.at(0).image - 1), "[Device] add");
  EXPECT_EQ(sink_.named_images.at(kernel.site.frames.at(1).image - 1), "[OpenCL] clEnqueueTask");
}

TEST_F(TracedSites, LabelsNameTheDeviceTheQueueAndTheKernelOrElseTheCall) {
  using testing::FieldsAre;
  EXPECT_THAT(HostSiteOf(AddLaunch()).labels.labels,
              testing::ElementsAre(FieldsAre("device", "GPU"), FieldsAre("queue", "1"),
                                   FieldsAre("computing-task", "add")));

  const LabelsRecord wait = HostSiteOf(sites_.AddCallSite(pid_, {.call = "clFinish"})).labels;
  EXPECT_THAT(wait.labels, testing::ElementsAre(FieldsAre("computing-task", "clFinish")));
  EXPECT_EQ(wait.queue_track, 0u);
  EXPECT_EQ(wait.id, 2u);
}

TEST_F(TracedSites, ARunOfARegularListHasNoCallOfItsOwn) {
  sites_.Record(pid_, {.site = AddLaunch(), .call_start_ns = 9, .call_end_ns = 9, .device_start_ns = 8});
  ASSERT_EQ(sink_.slices.size(), 1u);
  EXPECT_EQ(sink_.RoleOf(sink_.slices[0]), MetricRole::kDeviceTime);
  EXPECT_EQ(sink_.slices[0].record.since_cause_ns, 0u);
}

TEST_F(TracedSites, AnIttTaskCountsHoweverShortItIs) {
  const uint32_t site = sites_.AddIttSite("solver", "step");
  EXPECT_EQ(sites_.AddIttSite("solver", "step"), site);
  EXPECT_NE(sites_.AddIttSite("io", "step"), site);

  sites_.Record(pid_, {.site = site, .call_start_ns = 5, .call_end_ns = 5, .device_start_ns = 6});
  EXPECT_EQ(sink_.slices.size(), 1u);
  EXPECT_THAT(sink_.roles, testing::ElementsAre(MetricRole::kTaskTime, MetricRole::kTaskCount));
  EXPECT_FALSE(sites_.has_call_sites());
}

TEST_F(TracedSites, EventsOfUnknownSitesAreIgnored) {
  const uint32_t last = AddLaunch();
  for (const uint32_t site : {kNoSite, last + 1, UINT32_MAX})
    sites_.Record(pid_, {.site = site, .call_end_ns = 1});
  EXPECT_TRUE(sink_.slices.empty());
}

TEST_F(TracedSites, AStackEndsAtAnAddressOutsideAllCode) {
  sink_.space.Map({.start = 0x1000, .end = 0x2000, .start_offset = 0x100, .image = 50});
  const TracedSite& site = HostSiteOf(AddLaunch({0x2000, 0x9000, 0x1500}));

  ASSERT_EQ(site.frames.size(), 2u);
  EXPECT_EQ(site.frames[1], (Frame{.offset = 0x1100, .image = 50, .is_return = true}));
  EXPECT_EQ(site.end, StackEnd::kBadFrame);
}

TEST_F(TracedSites, MappingsAreReadAgainOnlyWhenLibrariesHaveChanged) {
  sink_.space.Map({.start = 0x1000, .end = 0x2000});
  AddLaunch({0x1100, 0x1200}, /*libraries_version=*/1);
  AddLaunch({0x1300}, /*libraries_version=*/1);
  EXPECT_EQ(sink_.mapping_reads, 1);
  AddLaunch({0x1300}, /*libraries_version=*/2);
  EXPECT_EQ(sink_.mapping_reads, 2);
}

TEST_F(TracedSites, ProcessesShareADevicesTrackAndEqualDevicesDoNot) {
  QueueTracks tracks(sink_);
  const uint32_t first = tracks.TrackOf(/*pid=*/10, QueueOn("aa"));
  const uint32_t of_other_process = tracks.TrackOf(/*pid=*/11, QueueOn("aa"));
  const uint32_t on_other_device = tracks.TrackOf(/*pid=*/10, QueueOn("bb", 2));

  EXPECT_EQ(tracks.TrackOf(/*pid=*/10, QueueOn("aa")), first);
  EXPECT_NE(of_other_process, first);
  EXPECT_EQ(sink_.tracks[of_other_process - 1].parent, sink_.tracks[first - 1].parent);
  EXPECT_EQ(sink_.tracks[sink_.tracks[on_other_device - 1].parent - 1].device.uuid, "bb");
}

TEST_F(TracedSites, QueuesBeyondTheBoundShareATrack) {
  QueueTracks tracks(sink_);
  const uint32_t first = tracks.TrackOf(pid_, QueueOn("aa", 1));
  for (uint64_t number = 2; number <= QueueTracks::kMaxQueueTracks + 50; ++number) {
    tracks.TrackOf(pid_, QueueOn("aa", number));
  }
  EXPECT_EQ(sink_.tracks.size(), QueueTracks::kMaxQueueTracks + 2);  // With the device's and the shared one.
  EXPECT_EQ(tracks.TrackOf(pid_, QueueOn("aa", 1)), first);
}

}  // namespace
}  // namespace xprof
