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
  run.recorder.SetPaused(2 * kSecond, true);
  run.recorder.SetPaused(3 * kSecond, false);
  for (const uint64_t time_ns : {2 * kSecond - 1000, 2 * kSecond, 3 * kSecond}) {
    run.now_ns = time_ns;
    ThreadInLeaf thread;
    run.sink().OnSample(run.SampleOf(thread));
  }
  EXPECT_EQ(run.Finish<PauseRecord>().size(), 2U);
  ASSERT_EQ(run.stream.samples.size(), 2U);
  EXPECT_EQ(run.stream.samples[1].time_ns, 3 * kSecond);
  EXPECT_EQ(run.recorder.PausedWeight(kCpuTimeMetric), kMillisecond);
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
