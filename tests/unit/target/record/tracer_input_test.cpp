// Events that bring their own stacks, and the tracks that they lie on.
#include <gmock/gmock.h>

#include "tests/unit/target/record/scripted_run.h"

namespace xprof {
namespace {

// A call of "launch" in the small program's caller.
TracedSite LaunchSite(ScriptedRun& run, const std::string& path) {
  TraceSink& traces = run.recorder.traces();
  const uint64_t address = kOtherAddress + small_program::kCaller;
  CodeRegion region;
  EXPECT_TRUE(traces.SpaceOf(kApp, {ProgramAt(kOtherAddress, path)}).Find(address, region));
  const Frame caller{region.OffsetOf(address), region.image, /*is_return=*/true};
  return {.frames = {traces.NamedFrame("[API]", "launch"), caller}};
}

// The decoder checks that each epoch declares the tracks that it uses, each after its parent.
TEST(TracerInput, EachEpochGetsTheSitesAndTracksThatItUses) {
  ScriptedRun run({.epoch_entries = 1});
  TraceSink& traces = run.recorder.traces();
  const uint32_t device = traces.AddTrack({.kind = TrackKind::kDevice});
  const uint32_t queue = traces.AddTrack({.kind = TrackKind::kQueue, .parent = device});
  const uint32_t labelled_queue = traces.AddTrack({.kind = TrackKind::kQueue, .parent = device});
  const uint32_t unused = traces.AddTrack({.kind = TrackKind::kDevice});
  TracedSite site = LaunchSite(run, "/app");
  site.labels = {.id = 1, .labels = {{"key", "value"}}, .queue_track = labelled_queue};
  const uint32_t metric = traces.AddMetric(MetricRole::kDeviceTime);

  for (const uint64_t start_ns : {30, 10, 20}) {
    traces.AddSlice(start_ns, kApp, site, {.length_ns = 5, .metric = metric, .track = queue});
  }
  const std::vector<TrackRecord> tracks = run.Finish<TrackRecord>();

  ASSERT_EQ(run.stream.slices.size(), 3U);
  const DecodedSample& last = run.stream.slices[2];
  EXPECT_EQ(last.epoch, 3U);
  EXPECT_EQ(last.time_ns, 20U);
  EXPECT_EQ(last.stack, "[API]launch /app+110");
  EXPECT_EQ(last.labels.at(0).value, "value");
  EXPECT_EQ(std::ranges::count(tracks, unused, &TrackRecord::id), 1);
}

TEST(TracerInput, ASiteIsDefinedOnceInAnEpoch) {
  ScriptedRun run;
  TracedSite site = LaunchSite(run, "/app");
  site.labels.id = 1;
  for (const uint64_t time_ns : {1, 2}) run.recorder.traces().AddSample(time_ns, kApp, site, {.weight = 9});
  EXPECT_EQ(run.Finish<LabelsRecord>().size(), 1U);
  EXPECT_EQ(run.stream.samples.at(1).record.weight, 9U);
}

TEST(TracerInput, ASiteOutlivesTheFileOfItsFrames) {
  ScriptedRun run({.idle_images = {.count = 0}});
  const std::weak_ptr<ScriptedFile> file = run.files.Add("/plugin");
  TracedSite site = LaunchSite(run, "/plugin");
  run.files.by_path.erase("/plugin");
  run.Checkpoint();
  EXPECT_TRUE(file.expired());
  run.recorder.traces().AddSample(run.now_ns, kApp, site, {});
  EXPECT_EQ(run.Samples().at(0).stack, "[API]launch /plugin+110");
}

TEST(TracerInput, SitesUseTheCodeThatHasBeenRecognized) {
  ScriptedRun run;
  run.files.Hide("/packed", kOtherAddress);
  run.Map(kOtherAddress, "//anon");
  TracedSite site = LaunchSite(run, "//anon");
  run.recorder.traces().AddSample(run.now_ns, kApp, site, {});
  EXPECT_EQ(run.Samples().at(0).stack, "[API]launch /packed+110");
}

TEST(TracerInput, APauseDropsEventsUnlessTheirSiteIgnoresIt) {
  ScriptedRun run;
  TracedSite site = LaunchSite(run, "/app");
  run.recorder.pauses().Pause(10);
  run.recorder.traces().AddSample(10, kApp, site, {.weight = 1});
  site.heeds_pauses = false;
  run.recorder.traces().AddSample(10, kApp, site, {.weight = 2});
  const std::vector<SampleRecord> samples = run.Finish<SampleRecord>();
  ASSERT_EQ(samples.size(), 1U);
  EXPECT_EQ(samples[0].weight, 2U);
}

TEST(TracerInput, CountersShareTheTimeStepsAndTheBoundOnTheBacklog) {
  ScriptedRun run({.drop_backlog_bytes = 1});
  TraceSink& traces = run.recorder.traces();
  TracedSite site = LaunchSite(run, "/app");
  const uint32_t device = traces.AddTrack({.kind = TrackKind::kDevice});
  traces.AddSlice(500, kApp, site, {});
  traces.AddCounter(300, {.track = device, .value = -4});
  run.stream.backlog_bytes = 1;
  traces.AddSlice(600, kApp, site, {});
  traces.AddCounter(700, {.track = device});

  EXPECT_EQ(run.Finish<LossRecord>().at(0).count, 2U);
  EXPECT_THAT(run.stream.counter_times_ns, testing::ElementsAre(300));
  EXPECT_EQ(run.stream.All<CounterRecord>().at(0).value, -4);
}

TEST(TracerInput, RecordsWithoutIdsPassThrough) {
  ScriptedRun run;
  run.recorder.traces().AddSource({.name = "kernel.cl"});
  run.recorder.traces().AddThreadName({.name = "worker"});
  run.recorder.jit().AddGeneratedFunction({.name = "compiled"});
  run.recorder.jit().OnNote(Severity::kNote, "noted");
  run.recorder.AddExit({.code = 3});
  EXPECT_EQ(run.Finish<SourceRecord>().at(0).name, "kernel.cl");
  EXPECT_EQ(run.stream.All<ThreadNameRecord>().at(0).name, "worker");
  EXPECT_EQ(run.stream.All<GeneratedFunctionRecord>().at(0).name, "compiled");
  EXPECT_EQ(run.stream.All<NoteRecord>().at(0).text, "noted");
  EXPECT_EQ(run.stream.All<ExitRecord>().at(0).code, 3U);
}

}  // namespace
}  // namespace xprof
