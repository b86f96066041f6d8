// Code whose mapping names no readable file, and that has to be searched for.
#include <gtest/gtest.h>

#include "tests/unit/target/record/scripted_run.h"

namespace xprof {
namespace {

constexpr const char* kWholePackedStack = "/packed+104 /packed+118 /packed+128";

// One frame, so that a sample looks up one address.
void SampleOneFrame(ScriptedRun& run) {
  StackSample sample{.time_ns = run.now_ns, .task = kApp, .weight = 1};
  sample.stack.user_chain = {kOtherAddress + small_program::kLeaf};
  run.sink().OnStackSample(sample);
}

TEST(RecognizedCode, CodeIsFoundWhenItIsMappedSinceTheProcessMayEndSoon) {
  ScriptedRun run;
  run.files.Hide("/packed", kOtherAddress);
  run.Map(kOtherAddress, "//anon");
  run.files.hidden.reset();
  EXPECT_EQ(run.Sample(kOtherAddress).stack, kWholePackedStack);
  EXPECT_EQ(run.files.searches, 1);
}

TEST(RecognizedCode, WritableCodeIsTakenOnlyOnceItRuns) {
  ScriptedRun run;
  run.files.Hide("/half-written", kOtherAddress);
  run.files.hidden->is_writable = true;
  run.Map(kOtherAddress, "//anon");
  run.files.Hide("/packed", kOtherAddress);
  EXPECT_EQ(run.Sample(kOtherAddress).stack, kWholePackedStack);
}

TEST(RecognizedCode, TheKernelsPagesAndJitDumpsAreNotSearched) {
  ScriptedRun run;
  for (const char* path : {"[vsyscall]", "[stack]", "/tmp/jit-1.dump"}) run.Map(kOtherAddress, path);
  EXPECT_EQ(run.files.searches, 0);
}

TEST(RecognizedCode, AChildInheritsWhatWasFound) {
  ScriptedRun run;
  run.files.Hide("/packed", kOtherAddress);
  run.Map(kOtherAddress, "//anon");
  run.sink().OnFork(run.now_ns, kApp, {20, 20});
  EXPECT_EQ(run.Sample(kOtherAddress, {20, 20}).stack, kWholePackedStack);
  EXPECT_EQ(run.files.searches, 1);
}

TEST(RecognizedCode, FailedSearchesBecomeRareUntilAFileIsReplaced) {
  ScriptedRun run;
  run.Map(kOtherAddress, "//anon");
  // Seven searches come at once, and then the pauses double from 2 ms: 2 + 4 + ... + 256 = 510.
  for (int step = 0; step < 1000; ++step) {
    SampleOneFrame(run);
    run.now_ns += kMillisecond;
  }
  EXPECT_EQ(run.files.searches, 7 + 8);
  run.Map(0x5000, "//anon");
  EXPECT_EQ(run.files.searches, 7 + 8);
  run.Map(kAppAddress, "//anon");
  EXPECT_EQ(run.files.searches, 7 + 8 + 1);
}

TEST(RecognizedCode, ANewMappingKeepsTheCodeOnlyIfMemoryIsTheSame) {
  for (const MemoryMatch comparison : {MemoryMatch::kSame, MemoryMatch::kChanged, MemoryMatch::kUnreadable}) {
    ScriptedRun run;
    run.files.Hide("/packed", kOtherAddress);
    run.Map(kOtherAddress, "//anon");
    run.files.hidden.reset();
    run.files.comparison = comparison;
    run.Map(0x5000, "/app");
    EXPECT_EQ(run.files.comparisons, 0);
    run.Map(kOtherAddress, "//anon");
    EXPECT_EQ(run.Sample(kOtherAddress).stack == kWholePackedStack, comparison == MemoryMatch::kSame);
  }
}

TEST(RecognizedCode, OneComparisonVouchesForAllEarlierSamplesOfWritableCode) {
  ScriptedRun run;
  run.Map(kOtherAddress, "//anon");
  run.files.Hide("/packed", kOtherAddress);
  run.files.hidden->is_writable = true;
  run.files.present_ns = run.now_ns;
  run.Sample(kOtherAddress);
  run.files.present_ns += 10 * kMillisecond;
  for (int count = 0; count < 10; ++count) ASSERT_EQ(run.Sample(kOtherAddress).stack, kWholePackedStack);
  EXPECT_EQ(run.files.comparisons, 1);
}

TEST(RecognizedCode, SamplesFromBeforeAnOverwriteGetNeitherProgram) {
  ScriptedRun run;
  run.Map(kOtherAddress, "//anon");
  run.files.Hide("/old", kOtherAddress);
  run.files.hidden->is_writable = true;
  EXPECT_EQ(run.Sample(kOtherAddress).image.path, "/old");

  run.files.Hide("/new", kOtherAddress);
  run.files.comparison = MemoryMatch::kChanged;
  run.files.present_ns = run.now_ns + kMillisecond;
  EXPECT_EQ(run.Sample(kOtherAddress).image.path, "[Dynamic code]");
  EXPECT_EQ(run.Sample(kOtherAddress).image.path, "/new");
}

TEST(RecognizedCode, AFileThatProvesUnreadableIsLookedForInMemory) {
  ScriptedRun run;
  run.files.by_path["/app"]->facts.loss = FileLoss::kGone;
  run.files.Hide("/packed", kAppAddress);
  EXPECT_EQ(run.Sample().stack, kWholePackedStack);
}

TEST(RecognizedCode, CodeWhoseCopyIsLostIsSearchedForAgain) {
  ScriptedRun run;
  const auto lost = run.files.Hide("/lost", kOtherAddress);
  run.Map(kOtherAddress, "//anon");
  lost->facts.loss = FileLoss::kNoRoom;
  run.Checkpoint();
  run.files.Hide("/packed", kOtherAddress);
  EXPECT_EQ(run.Sample(kOtherAddress).stack, kWholePackedStack);
}

TEST(AllMappings, ReplaceTheEarlierOnes) {
  ScriptedRun run;
  run.sink().OnAllMappings(run.now_ns, kApp, {ProgramAt(kOtherAddress, "/app")});
  EXPECT_EQ(run.Sample(kOtherAddress).stack, kWholeAppStack);
  EXPECT_EQ(run.Sample(kAppAddress).image.kind, ImageKind::kUnmapped);
}

TEST(AllMappings, KeepAFileThatWasOpenedBeforeItWasDeleted) {
  ScriptedRun run;
  run.files.by_path.clear();
  run.sink().OnAllMappings(run.now_ns, kApp, {ProgramAt(kAppAddress, "/app (deleted)")});
  EXPECT_EQ(run.Sample().stack, kWholeAppStack);
  EXPECT_EQ(run.files.searches, 0);
}

TEST(AllMappings, SearchABundleAtOnceAndLeaveAnonymousMemoryForItsFirstSample) {
  ScriptedRun run;
  run.sink().OnAllMappings(run.now_ns, kApp, {ProgramAt(kAppAddress, "//anon")});
  EXPECT_EQ(run.files.searches, 0);
  run.files.Hide("/packed", kOtherAddress);
  run.sink().OnAllMappings(run.now_ns, kApp, {ProgramAt(kOtherAddress, "/bundle")});
  run.files.hidden.reset();
  EXPECT_EQ(run.Sample(kOtherAddress).stack, kWholePackedStack);
}

}  // namespace
}  // namespace xprof
