// Interning, epochs, pauses, pressure and what else decides the stream's records.
#include <gmock/gmock.h>

#include <set>

#include "tests/unit/target/record/scripted_run.h"

namespace xprof {
namespace {

using testing::IsEmpty;

TEST(StreamEncoder, FramesAndStacksAreDefinedOnce) {
  ScriptedRun run;
  ThreadInLeaf deeper(kAppAddress, 2);
  const uint32_t first = run.Sample().record.stack;
  EXPECT_EQ(run.Record(run.SampleOf(deeper)).stack, "/app+104 /app+118 /app+118 /app+128");
  EXPECT_EQ(run.Sample().record.stack, first);
  EXPECT_EQ(run.Finish<FrameRecord>().size(), 3U);
  size_t stack_count = 0;
  for (const StacksRecord& stacks : run.stream.All<StacksRecord>()) stack_count += stacks.frames.size();
  EXPECT_EQ(stack_count, 5U);
}

TEST(StreamEncoder, AStackOfManyRecordsIsWhole) {
  constexpr size_t kDepth = 9000;
  ScriptedRun run;
  ThreadInLeaf thread(kAppAddress, kDepth);
  const std::string stack = run.Record(run.SampleOf(thread)).stack;
  EXPECT_EQ(static_cast<size_t>(std::ranges::count(stack, '+')), kDepth + 2);
  EXPECT_GT(run.stream.All<StacksRecord>().size(), 1U);
}

// The decoder checks that each epoch defines all that it uses.
TEST(StreamEncoder, EachEpochStandsAlone) {
  for (const RecorderLimits& limits :
       {RecorderLimits{.epoch_entries = 1}, RecorderLimits{.epoch_bytes = 1}}) {
    ScriptedRun run(limits);
    std::set<uint32_t> epochs;
    for (int count = 0; count < 3; ++count) {
      const DecodedSample sample = run.Sample();
      EXPECT_EQ(sample.stack, kWholeAppStack);
      epochs.insert(sample.epoch);
    }
    EXPECT_EQ(epochs.size(), 3U);
  }
}

TEST(StreamEncoder, TheTimeOfASampleIsRoundedUpToAMicrosecond) {
  ScriptedRun run;
  run.now_ns = kSecond + 1;
  EXPECT_EQ(run.Sample().time_ns, kSecond + 1000);
}

TEST(StreamEncoder, ASampleIsJudgedByThePauseAtItsOwnTime) {
  ScriptedRun run;
  run.recorder.pauses().Pause(2 * kSecond);
  run.recorder.pauses().Resume(3 * kSecond);
  for (const uint64_t time_ns : {2 * kSecond - 1000, 2 * kSecond, 3 * kSecond}) {
    run.now_ns = time_ns;
    ThreadInLeaf thread;
    run.sink().OnStackSample(run.SampleOf(thread));
  }
  EXPECT_EQ(run.Finish<PauseRecord>().size(), 2U);
  ASSERT_EQ(run.stream.samples.size(), 2U);
  EXPECT_EQ(run.stream.samples[1].time_ns, 3 * kSecond);
  EXPECT_EQ(run.recorder.pauses().PausedWeight(kCpuTimeMetric), kMillisecond);
}

TEST(StreamEncoder, PausedTimeThatTwoSourcesReportCountsOnce) {
  ScriptedRun run;
  run.recorder.pauses().Pause(run.now_ns);
  for (const DepthFilter filter : {DepthFilter::kOnlyShallow, DepthFilter::kOnlyDeep}) {
    ThreadInLeaf thread;
    StackSample sample = run.SampleOf(thread);
    sample.depth_filter = filter;
    EXPECT_FALSE(run.sink().OnStackSample(sample).is_recorded());
  }
  EXPECT_EQ(run.recorder.pauses().PausedWeight(kCpuTimeMetric), kMillisecond);
}

TEST(StreamEncoder, ASlowLinkCostsStacksFirstAndThenSamples) {
  ScriptedRun run({.cut_backlog_bytes = 10, .drop_backlog_bytes = 20});
  run.stream.backlog_bytes = 9;
  EXPECT_EQ(run.Sample().stack, kWholeAppStack);
  run.stream.backlog_bytes = 10;
  const DecodedSample cut = run.Sample();
  EXPECT_EQ(cut.stack, "/app+104 ...");
  EXPECT_EQ(cut.record.end, StackEnd::kCutByPressure);

  run.stream.backlog_bytes = 20;
  ThreadInLeaf thread;
  EXPECT_FALSE(run.sink().OnStackSample(run.SampleOf(thread)).is_recorded());
  EXPECT_EQ(run.Finish<LossRecord>().at(0).count, 1U);
  EXPECT_EQ(run.stream.samples.size(), 2U);
}

TEST(StreamEncoder, AWaitIsOneSliceAtItsStart) {
  ScriptedRun run;
  ThreadInLeaf thread;
  run.sink().OnWait(
      {.start_ns = 1001, .end_ns = 1500, .task = kApp, .cpu = 3, .stack = run.SampleOf(thread).stack});
  run.sink().OnWait({.start_ns = 900, .end_ns = 2000, .task = kApp, .stand_in = "[Preempted]"});
  EXPECT_THAT(run.Finish<SampleRecord>(), IsEmpty());

  const std::vector<DecodedSample>& slices = run.stream.slices;
  ASSERT_EQ(slices.size(), 2U);
  EXPECT_EQ(slices[0].time_ns, 1001U);
  EXPECT_EQ(slices[0].record.weight, 499U);
  EXPECT_EQ(slices[0].record.cpu, 3U);
  EXPECT_EQ(slices[0].stack, kWholeAppStack);
  EXPECT_EQ(slices[1].time_ns, 900U);
  EXPECT_EQ(slices[1].stack, "[Unknown][Preempted]");
  EXPECT_EQ(slices[1].record.end, StackEnd::kNotCollected);
}

TEST(StreamEncoder, AWaitLosesItsPausedPart) {
  ScriptedRun run;
  run.recorder.pauses().Pause(100);
  run.recorder.pauses().Resume(200);
  for (const auto& [start_ns, end_ns] : {std::pair<uint64_t, uint64_t>{50, 130}, {140, 160}, {190, 230}}) {
    run.sink().OnWait({.start_ns = start_ns, .end_ns = end_ns, .task = kApp, .stand_in = "wait"});
  }
  run.Checkpoint();

  const std::vector<DecodedSample>& slices = run.stream.slices;
  ASSERT_EQ(slices.size(), 2U);
  EXPECT_EQ(slices[0].time_ns, 50U);
  EXPECT_EQ(slices[0].record.weight, 50U);
  EXPECT_EQ(slices[1].time_ns, 200U);
  EXPECT_EQ(slices[1].record.weight, 30U);
  EXPECT_EQ(run.recorder.pauses().PausedWeight(kCpuTimeMetric), 30U + 20U + 10U);
}

TEST(StreamEncoder, MetricsThatSourcesAddComeAfterThoseOfTheRequest) {
  ScriptedFiles files;
  DecodedStream stream;
  Recorder recorder({}, files, stream);
  recorder.metric_ids().SkipPast(7);
  const uint32_t early = recorder.traces().AddMetric(MetricRole::kDeviceTime);
  recorder.Begin({}, {MakeEventMetric("cycles", 7), MakeEventMetric("faults", 20)}, {}, "");

  EXPECT_EQ(early, 8U);
  EXPECT_EQ(recorder.traces().AddMetric(MetricRole::kDeviceTime), early);
  EXPECT_EQ(recorder.samples().NewMetricId(), 21U);
  const std::vector<MetricRecord> metrics = stream.All<MetricRecord>();
  ASSERT_EQ(metrics.size(), 3U);
  EXPECT_EQ(metrics[0].name, "cycles");
  EXPECT_EQ(metrics[2].role, MetricRole::kDeviceTime);
}

TEST(StreamEncoder, ACorrectionAlsoHoldsForTheDeclarationsAtTheEnd) {
  ScriptedRun run;
  run.recorder.CorrectStart({.time_ns = 77});
  run.recorder.CorrectMetric(MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric, /*period=*/5));
  const std::vector<MetricRecord> metrics = run.Finish<MetricRecord>();
  ASSERT_EQ(metrics.size(), 3U);
  EXPECT_EQ(metrics.back().period, 5U);
  EXPECT_EQ(run.stream.All<ClockRecord>().back().time_ns, 77U);
}

TEST(StreamEncoder, LossesAreSumsSinceTheStart) {
  ScriptedRun run;
  run.sink().OnLoss(LossKind::kAgentBusy, 2);
  run.Checkpoint();
  run.sink().OnLoss(LossKind::kAgentBusy, 3);
  const std::vector<LossRecord> losses = run.Finish<LossRecord>();
  ASSERT_EQ(losses.size(), 2U);
  EXPECT_EQ(losses[1].kind, LossKind::kAgentBusy);
  EXPECT_EQ(losses[1].count, 5U);
}

TEST(StreamEncoder, ANoteIsWrittenOnce) {
  ScriptedRun run;
  for (const char* text : {"one", "two", "one"}) run.sink().OnNote(Severity::kNote, text);
  EXPECT_EQ(run.Finish<NoteRecord>().size(), 2U);
}

TEST(StreamEncoder, GapsAreDistinctAndBounded) {
  ScriptedRun run;
  for (size_t program = 0; program < 4 * kMaxGapsInStream; ++program) {
    run.sink().OnGap({GapCause::k32Bit, std::to_string(program / 2)});
  }
  const std::vector<GapRecord> gaps = run.Finish<GapRecord>();
  ASSERT_EQ(gaps.size(), kMaxGapsInStream);
  EXPECT_EQ(gaps[1].program, "1");
}

TEST(StreamEncoder, TheDeclarationsComeAgainAtTheEnd) {
  ScriptedRun run;
  EXPECT_EQ(run.stream.All<StreamRecord>().size(), 1U);
  EXPECT_THAT(run.stream.All<EndRecord>(), IsEmpty());
  EXPECT_EQ(run.Finish<StreamRecord>().size(), 2U);
  EXPECT_EQ(run.stream.All<EndRecord>().size(), 1U);
}

}  // namespace
}  // namespace xprof
