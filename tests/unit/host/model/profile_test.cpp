#include "host/model/profile.h"

#include <gmock/gmock.h>

#include "host/model/profile_builder.h"

namespace xprof {
namespace {

StreamInfo StreamFromTo(uint64_t start_ns, uint64_t end_ns, uint64_t delay_ns = 0) {
  StreamInfo stream;
  stream.start.time_ns = start_ns;
  stream.end.time_ns = end_ns;
  stream.delay_ns = delay_ns;
  stream.has_end = true;
  return stream;
}

TEST(StreamClock, TheResultsClockCountsFromTheStreamsDelay) {
  const StreamInfo stream = StreamFromTo(1000, 2000, /*delay_ns=*/30);
  EXPECT_EQ(stream.ToResultClock(1005), 35U);
  EXPECT_EQ(stream.ToResultClock(900), 30U);
  EXPECT_EQ(stream.FromResultClock(35), 1005U);
  EXPECT_EQ(stream.FromResultClock(30), 0U);
  EXPECT_EQ(stream.FromResultClock(UINT64_MAX), UINT64_MAX);
}

TEST(StreamClock, APauseLastsUntilTheNextRecordOrTheEnd) {
  StreamInfo stream = StreamFromTo(0, 100);
  stream.pauses = {{.time_ns = 10, .is_paused = true},
                   {.time_ns = 30, .is_paused = false},
                   {.time_ns = 95, .is_paused = true}};
  EXPECT_EQ(stream.PausedNs(), 25U);
}

TEST(ProfileFacts, ElapsedTimeReachesTheLastEndOfTheFirstRuns) {
  Profile profile;
  profile.streams = {StreamFromTo(0, 100), StreamFromTo(500, 590, /*delay_ns=*/20), StreamFromTo(0, 900)};
  profile.streams[2].description.run = 1;
  EXPECT_EQ(profile.ElapsedNs(), 110U);
}

TEST(ProfileFacts, ALaterRunDoesNotStandInForAMissingRank) {
  Profile profile;
  profile.manifest.rank_count = 2;
  profile.streams = {StreamFromTo(0, 1), StreamFromTo(0, 1)};
  EXPECT_TRUE(profile.IsComplete());
  profile.streams[1].description.run = 1;
  EXPECT_EQ(profile.MissingStreamCount(), 1U);
  EXPECT_FALSE(profile.IsComplete());
}

TEST(ProfileFacts, TheExitIsTheFirstFailure) {
  Profile profile;
  profile.streams.resize(4);
  EXPECT_EQ(profile.Exit(), nullptr);
  profile.streams[1].exit = ExitRecord{.code = 0};
  EXPECT_EQ(profile.Exit()->code, 0U);
  profile.streams[2].exit = ExitRecord{.code = 3};
  profile.streams[3].exit = ExitRecord{.code = 4};
  EXPECT_EQ(profile.Exit()->code, 3U);
}

TEST(ProfileFacts, AThreadThatExecutesAnotherProgramCountsOnce) {
  Profile profile;
  profile.streams.resize(1);
  profile.threads = {{.record = {.id = 1, .tid = 7, .start_ns = 5}},
                     {.record = {.id = 2, .tid = 7, .start_ns = 5}},
                     {.record = {.id = 3, .tid = 7, .start_ns = 9}}};
  EXPECT_EQ(profile.ThreadCount(), 2U);
}

TEST(ProfileFacts, EachKindOfCpuIsListedOnce) {
  Profile profile;
  for (const char* architecture : {"x86_64", "k1om", "x86_64"}) {
    profile.streams.push_back(
        {.description = {.architecture = architecture, .driver = kPerfEventDriverName}});
  }
  profile.streams.emplace_back();  // Its description is lost.
  EXPECT_THAT(profile.DistinctCpus(),
              testing::ElementsAre(&profile.streams[0].description, &profile.streams[1].description));
}

TEST(ProfileMetrics, OneWithARoleIsFoundByThatAndTakesTodaysTitle) {
  Profile profile;
  ProfileBuilder builder(profile);
  MetricRecord renamed = MakeMetric(MetricRole::kWaitTime, /*id=*/1);
  renamed.name = "An earlier title";
  EXPECT_EQ(builder.AddMetric(renamed), 0);
  EXPECT_EQ(builder.AddMetric(MakeMetric(MetricRole::kWaitTime, /*id=*/2)), 0);
  EXPECT_EQ(profile.metrics[0].ColumnTitle(), TitleOf(MetricRole::kWaitTime));
}

TEST(ProfileMetrics, AnEventIsNotTakenForTheRoleWhoseTitleItBears) {
  Profile profile;
  ProfileBuilder builder(profile);
  builder.AddMetric(MakeEventMetric(TitleOf(MetricRole::kCpuTime), /*id=*/1));
  EXPECT_EQ(profile.CpuTime(), nullptr);
  EXPECT_EQ(builder.AddMetric(MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric)), 1);
}

TEST(ProfileMetrics, AnEventsColumnHasItsTitleIfItHasOne) {
  MetricInfo event{MakeEventMetric("cycles", /*id=*/1)};
  EXPECT_EQ(event.ColumnTitle(), "Hardware Event Count:cycles");
  event.title = "Clockticks";
  EXPECT_EQ(event.ColumnTitle(), "Clockticks");
  EXPECT_EQ(event.EventColumnTitle(), "Hardware Event Count:cycles");
}

TEST(ProfileMetrics, TargetsWithDifferentPeriodsGiveTheLongest) {
  Profile profile;
  ProfileBuilder builder(profile);
  for (const uint64_t period : {10, 80, 20}) builder.AddMetric(MakeEventMetric("cycles", /*id=*/1, period));
  EXPECT_EQ(profile.metrics.at(0).period, 80U);
}

TEST(ProfileDevices, OneDeviceIsOneWhateverEachApiCallsIt) {
  Profile profile;
  ProfileBuilder builder(profile);
  const uint32_t device = builder.AddDevice("node", "Arc", {.uuid = "ab"});
  EXPECT_EQ(builder.AddDevice("node", "Arc Graphics", {.uuid = "ab"}), device);
  EXPECT_NE(builder.AddDevice("node", "CPU", {}), builder.AddDevice("node", "FPGA", {}));
}

}  // namespace
}  // namespace xprof
