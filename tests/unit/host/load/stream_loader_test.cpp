#include "host/load/stream_loader.h"

#include <gmock/gmock.h>

#include "tests/unit/hand_made_stream.h"

namespace xprof {
namespace {

using namespace made;
using namespace std::string_literals;

TEST(StreamLoading, SamplesSlicesAndCountersShareTheirTimeSteps) {
  Stream stream;
  const uint32_t track = stream.Track({.kind = TrackKind::kThread, .parent = 2});
  const uint32_t memory = stream.Declare({.name = "Memory", .kind = MetricKind::kCounter});
  stream.Wait(50, 5);
  stream.WriteAt(70, CounterRecord{.track = track, .metric = memory, .value = -4});
  stream.Cpu({kMain}, 1, /*thread=*/1, /*time_ns=*/20);

  const Profile profile = Load({stream});
  EXPECT_TRUE(profile.IsComplete());
  EXPECT_EQ(profile.StartOf(profile.slices.at(0)), 50U);
  EXPECT_EQ(profile.TimeOf(profile.samples.back()), 20U);
  const CounterReading& reading = profile.counters.at(0);
  EXPECT_EQ(profile.streams[0].ToResultClock(reading.time_ns), 70U);
  EXPECT_EQ(reading.value, -4);
  EXPECT_EQ(profile.threads[profile.tracks[reading.track].thread].record.name, "worker");
}

TEST(StreamLoading, AWaitIsOneSliceOnItsThreadThatCountsForTwoMetrics) {
  Stream stream;
  stream.Wait(10, 300, /*thread=*/2);
  stream.Wait(400, 200, /*thread=*/2);

  const Profile profile = Load({stream});
  EXPECT_EQ(Total(profile, MetricRole::kWaitTime), 500U);
  EXPECT_EQ(Total(profile, MetricRole::kWaitCount), 2U);
  ASSERT_EQ(profile.slices.size(), 2U);
  const Slice& second = profile.slices[1];
  EXPECT_EQ(profile.LengthOf(second), 200U);
  EXPECT_EQ(profile.BytesOf(second), 0U);
  EXPECT_EQ(profile.CauseTimeOf(second), std::nullopt);
  EXPECT_EQ(second.track, profile.slices[0].track);
  EXPECT_EQ(profile.threads[profile.tracks[second.track].thread].record.name, "worker");
}

TEST(StreamLoading, ATransferLiesOnItsQueueWithItsBytesAndItsCause) {
  Stream stream;
  stream.Launch({.queue = stream.Queue(), .call_ns = 10, .start_ns = 25, .length_ns = 40, .bytes = 4096});

  const Profile profile = Load({stream});
  ASSERT_EQ(profile.slices.size(), 2U);
  EXPECT_EQ(profile.tracks[profile.slices[0].track].kind, TrackKind::kThread);
  const Slice& transfer = profile.slices[1];
  EXPECT_EQ(profile.QueueName(transfer.track), "GPU, queue 1 of process 50");
  EXPECT_EQ(profile.BytesOf(transfer), 4096U);
  EXPECT_EQ(profile.CauseTimeOf(transfer), 10U);
  EXPECT_EQ(profile.QueuedNs(transfer), 15U);
  EXPECT_EQ(profile.SliceOfSample(transfer.sample), &transfer);
  EXPECT_EQ(profile.SliceOfSample(transfer.sample + 1), nullptr);
}

TEST(StreamLoading, DeviceWorkWhoseTrackIsLostGoesByItsLabels) {
  Stream stream;
  stream.Launch({.queue = 999, .length_ns = 40});
  const Profile profile = Load({stream});
  EXPECT_EQ(profile.QueueName(profile.slices.at(1).track), "GPU, queue 1 of process 50");
}

TEST(StreamLoading, ATrackThatIsDeclaredAgainStaysOne) {
  Stream stream;
  for (int epoch = 0; epoch < 2; ++epoch) {
    stream.Write(TrackRecord{.id = 1, .kind = TrackKind::kDevice, .name = "GPU"});
    stream.Write(TrackRecord{.id = 2, .kind = TrackKind::kQueue, .parent = 1, .name = "1"});
    stream.StartEpoch();
  }
  EXPECT_EQ(Load({stream}).tracks.size(), 2U);
}

TEST(StreamLoading, SumsTakeMemoryForEachStackAndKeepOnlyTheSlicesOfDevices) {
  Stream stream;
  stream.Launch({.queue = stream.Queue(), .length_ns = 40});
  for (uint64_t index = 0; index < 100; ++index) {
    stream.Cpu({kMain}, 3);
    stream.Wait(index, 2);
  }
  stream.Cpu({kMain}, 3, /*thread=*/2);

  const Profile profile = Load({stream}, Detail::kSums);
  // The call, the kernel, CPU time on two threads, and the waits' time and count.
  EXPECT_EQ(profile.samples.size(), 6U);
  EXPECT_EQ(profile.slices.size(), 1U);
  EXPECT_EQ(Total(profile, MetricRole::kCpuTime), 303U);
  EXPECT_EQ(Total(profile, MetricRole::kWaitTime), 200U);
  EXPECT_EQ(Total(profile, MetricRole::kWaitCount), 100U);
  EXPECT_EQ(profile.SampledCount(), 101U);
}

TEST(StreamLoading, StacksThatEndForDifferentReasonsAreNotSummed) {
  Stream stream;
  const uint32_t stack = stream.Stack({kMain});
  stream.Write(SampleRecord{.stack = stack, .thread = 1});
  stream.Write(SampleRecord{.stack = stack, .thread = 1, .end = StackEnd::kBadFrame});
  EXPECT_EQ(Load({stream}, Detail::kSums).IncompleteStackCount(), 1U);
}

TEST(StreamLoading, AMultiplexedEventIsScaledByItsOwnStreamsTimes) {
  Stream multiplexed;
  const uint32_t cycles = multiplexed.Event("cycles");
  multiplexed.Weigh(cycles, {kMain}, 100);
  multiplexed.Write(TotalRecord{.metric = cycles, .total = 1, .enabled_ns = 1, .running_ns = 1});
  multiplexed.Write(TotalRecord{.metric = cycles, .total = 110, .enabled_ns = 8, .running_ns = 2});
  Stream whole;
  whole.Weigh(whole.Event("cycles"), {kMain}, 7);

  const Profile profile = Load({whole, multiplexed});
  EXPECT_EQ(profile.metrics.at(0).sampled, 407U);
  EXPECT_EQ(profile.metrics[0].counted, 440U);
}

TEST(StreamLoading, EscapedTimeIsAddedToTheEventsTotal) {
  Stream stream;
  stream.Cpu({kMain}, 900);
  stream.Write(TotalRecord{.metric = kCpuTimeMetric, .total = 1000});
  stream.Write(ExitRecord{.user_ns = 3000});
  const Profile profile = Load({stream});
  EXPECT_EQ(profile.EscapedNs(), 2000U);
  EXPECT_EQ(profile.UnsampledCpuNs(), 2100U);
}

TEST(StreamLoading, MoreThan256MetricsStayApart) {
  Stream stream;
  for (uint64_t event = 0; event < 300; ++event) {
    stream.Weigh(stream.Event(std::to_string(event)), {kMain}, event);
  }
  const Profile profile = Load({stream});
  EXPECT_TRUE(profile.IsComplete());
  EXPECT_EQ(profile.metrics.at(299).sampled, 299U);
}

TEST(StreamLoading, IdsOfAnEarlierEpochMeanNothing) {
  Stream stream;
  const SampleRecord sample{
      .stack = stream.Stack({kMain}), .thread = 1, .labels = stream.Labels({{"k", "v"}})};
  stream.StartEpoch();
  stream.Write(sample);

  const Profile profile = Load({stream});
  EXPECT_EQ(StackText(profile, profile.samples.at(0)), "[Unknown stack frame(s)]");
  EXPECT_EQ(profile.samples[0].end, StackEnd::kDamaged);
  EXPECT_EQ(profile.samples[0].labels, kNoLabels);
}

TEST(StreamLoading, ALostFrameCutsOffItsCallers) {
  Stream stream;
  stream.Cpu({kMain, {.image = 77, .offset = 0}, kSolve}, 1);
  const Profile profile = Load({stream});
  EXPECT_EQ(StackText(profile, profile.samples.at(0)), "[Unknown stack frame(s)];solve");
  EXPECT_EQ(profile.samples[0].end, StackEnd::kDamaged);
}

TEST(StreamLoading, AReturnAddressStandsForTheByteBeforeIt) {
  Stream stream;
  stream.Write(FrameRecord{.id = 1, .image = kApp, .offset = kSolve.offset + 1, .is_return = true});
  stream.Write(StacksRecord{.first_id = kFirstStack, .parent = kSkippedStack, .frames = {1}});
  stream.Write(SampleRecord{.stack = kFirstStack, .thread = 1});
  const Profile profile = Load({stream});
  EXPECT_EQ(StackText(profile, profile.samples.at(0)), "[Skipped stack frame(s)];solve");
}

TEST(StreamLoading, LostDefinitionsGetStandIns) {
  Stream stream;
  stream.Weigh(/*metric=*/44, {kMain}, 1, /*thread=*/9);
  stream.Weigh(kCpuTimeMetric, {kMain}, 1, /*thread=*/8);
  stream.Write(ThreadRecord{.id = 8, .process = 1, .name = "late"});

  const Profile profile = Load({stream});
  EXPECT_EQ(profile.metrics.at(0).name, "[Unknown metric 44]");
  EXPECT_EQ(profile.metrics.at(1).role, MetricRole::kCpuTime);
  EXPECT_EQ(profile.threads[profile.samples[0].thread].record.name, kUnknownName);
  EXPECT_EQ(profile.threads[profile.samples[1].thread].record.name, "late");
}

TEST(StreamLoading, MalformedRecordsAreCountedAndTheRestIsRead) {
  Stream stream;
  const uint32_t memory = stream.Declare({.name = "Memory", .kind = MetricKind::kCounter});
  const uint32_t queue = stream.Queue();
  stream.WriteBytes("\x08\x01\x80"s);  // A frame whose id does not end.
  stream.Weigh(memory, {kMain}, 1);
  stream.WriteAt(0, CounterRecord{.track = 999, .metric = memory});
  stream.WriteAt(0, CounterRecord{.track = queue, .metric = stream.Event("cycles")});
  stream.Cpu({kMain}, 5);

  const Profile profile = Load({stream});
  EXPECT_EQ(profile.streams[0].malformed_records, 4U);
  EXPECT_EQ(profile.samples.size(), 1U);
  EXPECT_TRUE(profile.counters.empty());
}

TEST(StreamLoading, TheAppsNameForAThreadIsNotGivenToALaterOneWithItsTid) {
  Stream stream;
  stream.Write(ThreadRecord{.id = 3, .process = 1, .tid = 60, .name = "first", .start_ns = 10, .end_ns = 20});
  stream.Write(ThreadRecord{.id = 4, .process = 1, .tid = 60, .name = "second", .start_ns = 30});
  stream.Write(ThreadRecord{.id = 5, .process = 1, .tid = 60, .name = "earlier", .start_ns = 1, .end_ns = 5});
  stream.Write(ThreadNameRecord{.time_ns = 15, .tid = 60, .name = "solver"});

  const Profile profile = Load({stream});
  EXPECT_EQ(profile.threads.at(2).record.name, "solver");
  EXPECT_EQ(profile.threads.at(3).record.name, "second");
  EXPECT_EQ(profile.threads.at(4).record.name, "earlier");
}

TEST(StreamLoading, LossesAreRunningCountsAndNotesAreLimited) {
  Stream stream;
  stream.Write(LossRecord{.kind = LossKind::kRingFull, .count = 5});
  stream.Write(LossRecord{.kind = LossKind::kRingFull, .count = 8});
  stream.Write(LossRecord{.kind = static_cast<LossKind>(99), .count = 1});
  stream.Write(ClockRecord{.time_ns = kNoTime});
  for (int note = 0; note < 150; ++note) stream.Write(NoteRecord{});

  const Profile profile = Load({stream});
  EXPECT_EQ(profile.LostSampleCount(), 8U);
  EXPECT_EQ(profile.streams[0].notes.size(), 100U);
  EXPECT_EQ(profile.ElapsedNs(), kSecond);
}

// Samples the address 0x7004 of anonymous memory at these times, and returns the names that they get.
std::vector<std::string> NamesOfGeneratedCodeAt(const std::vector<uint64_t>& times_ns, bool is_time_exact) {
  constexpr uint32_t kAnonymous = 9;
  Stream stream({.start_ns = 0});
  stream.Write(ImageRecord{.id = kAnonymous, .kind = ImageKind::kAnonymous, .pid = Stream::kPid});
  GeneratedFunctionRecord function{
      .pid = Stream::kPid, .is_time_exact = is_time_exact, .address = 0x7000, .size = 5};
  for (const auto& [name, load_ns] : {std::pair("old", 100), std::pair("new", 200)}) {
    function.name = name;
    function.load_ns = load_ns;
    stream.Write(function);
  }
  stream.Write(GeneratedFunctionRecord{
      .pid = Stream::kPid, .load_ns = 120, .address = 0x7000, .size = 4, .name = "short"});
  for (const uint64_t time_ns : times_ns) stream.Cpu({kMain, {kAnonymous, 0x7004}}, 1, /*thread=*/1, time_ns);

  const Profile profile = Load({stream}, Detail::kSums);
  std::vector<std::string> names;
  for (const Sample& sample : profile.samples) {
    const ImageInfo& image = profile.images[profile.frames[profile.stacks[sample.stack].frame].image];
    names.push_back(image.generated != nullptr ? image.generated->name : "none");
  }
  return names;
}

TEST(StreamLoading, GeneratedCodeIsNamedByWhatWasThereAtEachSample) {
  EXPECT_THAT(NamesOfGeneratedCodeAt({50, 150, 200, 199}, /*is_time_exact=*/true),
              testing::ElementsAre("none", "old", "new", "old"));
  EXPECT_THAT(NamesOfGeneratedCodeAt({50}, /*is_time_exact=*/false), testing::ElementsAre("old"));
}

TEST(StreamLoading, ThePtraceDriversTotalHasTheEscapedTimeAlready) {
  Stream stream;
  stream.Write(StreamRecord{.driver = kPtraceDriverName});
  stream.Cpu({kMain}, 900);
  stream.Write(GapRecord{.cause = GapCause::k32Bit});
  stream.Write(TotalRecord{.metric = kCpuTimeMetric, .total = 3000});
  stream.Write(ExitRecord{.user_ns = 3000});
  const Profile profile = Load({stream});
  EXPECT_EQ(profile.EscapedNs(), 2100U);
  EXPECT_EQ(profile.UnsampledCpuNs(), 2100U);
}

}  // namespace
}  // namespace xprof
