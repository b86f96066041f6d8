// Which binaries the recorder names, offers to the host, keeps and lets go.
#include <gmock/gmock.h>

#include "tests/unit/target/record/scripted_run.h"

namespace xprof {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

// From now on the file lives only as long as the recorder holds it.
std::weak_ptr<ScriptedFile> Unlink(ScriptedRun& run, const std::string& path) {
  return run.files.by_path.extract(path).mapped();
}

TEST(ImageTable, AnImageIsNamedByItsBuildIdOrElseByAHash) {
  ScriptedRun run;
  run.files.Add("/built", "abcd");
  EXPECT_EQ(run.RunOnce("/built").identity, "abcd");
  EXPECT_THAT(run.Sample().image.identity, StartsWith("h"));
}

TEST(ImageTable, OnlySampledImagesAreWritten) {
  ScriptedRun run;
  run.files.Add("/unused");
  run.Map(kOtherAddress, "/unused");
  run.Sample();
  run.Sample();
  EXPECT_EQ(run.Finish<ImageRecord>().size(), 1U);
}

TEST(ImageTable, ProcessesShareAnImageUntilItsFileIsReplaced) {
  ScriptedRun run;
  const auto file = run.files.Add("/tool");
  const uint32_t first = run.RunOnce("/tool").id;
  EXPECT_EQ(run.RunOnce("/tool (deleted)").id, first);
  EXPECT_EQ(file->unwind_data_reads, 1);
  run.files.Add("/tool");
  EXPECT_NE(run.RunOnce("/tool").id, first);
}

TEST(ImageTable, TheVdsoOfA32BitProcessIsNotOurs) {
  constexpr uint64_t kHighAddress = uint64_t{1} << 40;
  ScriptedRun run;
  run.Map(kHighAddress, "[vdso]");
  EXPECT_EQ(run.Sample(kHighAddress).stack, "[vdso]+104 [vdso]+118 [vdso]+128");
  run.Map(kOtherAddress, "[vdso]");
  EXPECT_EQ(run.Sample(kOtherAddress).stack, "[vdso]+104 ...");
}

TEST(ImageTable, AnonymousCodeHasRunTimeAddressesAndItsProcess) {
  ScriptedRun run;
  run.Map(kOtherAddress, "//anon");
  const DecodedSample sample = run.Sample(kOtherAddress);
  EXPECT_EQ(sample.stack, "[Dynamic code]+900104 ...");
  EXPECT_EQ(sample.image.pid, kApp.pid);
}

TEST(ImageTable, AFileThatCannotBeOpenedCutsTheStackAndIsReported) {
  ScriptedRun run;
  run.files.loss_of_missing = FileLoss::kNoPermission;
  run.Map(kOtherAddress, "/secret");
  run.Sample(kOtherAddress);
  run.Sample(kOtherAddress);
  const DecodedSample sample = run.Sample(kOtherAddress);
  EXPECT_EQ(sample.record.end, StackEnd::kUnreadableCode);
  EXPECT_EQ(sample.image.identity, "missing /secret");
  EXPECT_EQ(sample.image.problem, "this user may not read it");
  EXPECT_THAT(run.Finish<NoteRecord>().at(0).text, StartsWith("3 of 3 samples"));
}

TEST(ImageTable, AFileThatVanishesBeforeItsFirstSampleIsUnreadable) {
  ScriptedRun run;
  run.files.by_path["/app"]->facts.loss = FileLoss::kGone;
  const DecodedSample sample = run.Sample();
  EXPECT_EQ(sample.record.end, StackEnd::kUnreadableCode);
  EXPECT_THAT(sample.image.problem, HasSubstr("deleted"));
}

TEST(ImageTable, AHashOfAFileThatVanishedMeanwhileIsNotUsed) {
  ScriptedRun run;
  ScriptedFile& file = *run.files.by_path["/app"];
  file.before_read = [&](uint64_t /*offset*/, size_t count) {
    if (count == small_program::kFileBytes) file.facts.loss = FileLoss::kGone;
  };
  const DecodedSample sample = run.Sample();
  EXPECT_EQ(sample.stack, kWholeAppStack);
  EXPECT_EQ(sample.image.identity, "");
}

TEST(ImageTable, ADeletedFileIsKeptUntilTheHostHasAnswered) {
  ScriptedRun run;
  run.files.Add("/tool")->facts.holds_deleted_file = true;
  const uint32_t id = run.RunOnce("/tool").id;
  const auto file = Unlink(run, "/tool");
  run.Checkpoint();
  ASSERT_FALSE(file.expired());
  EXPECT_TRUE(file.lock()->is_awaited);
  EXPECT_EQ(run.recorder.image_pulls().ImageBytes(id), file.lock());

  run.recorder.image_pulls().OnImageSent(id);
  EXPECT_FALSE(file.lock()->is_awaited);
  run.Checkpoint();
  EXPECT_TRUE(file.expired());
  EXPECT_EQ(run.recorder.image_pulls().ImageBytes(id), nullptr);
}

TEST(ImageTable, AMappedFileIsKeptThoughTheHostHasIt) {
  ScriptedRun run;
  const auto file = Unlink(run, "/app");
  file.lock()->facts.holds_deleted_file = true;
  run.recorder.image_pulls().OnImageDeclined(run.Sample().image.id);
  run.Checkpoint();
  EXPECT_FALSE(file.expired());
}

TEST(ImageTable, ADeletedFileThatCrowdsItsDiskGoesWithoutAnAnswer) {
  ScriptedRun run;
  run.files.Add("/tool")->facts = {.holds_deleted_file = true, .crowds_disk = true};
  run.RunOnce("/tool");
  EXPECT_TRUE(Unlink(run, "/tool").expired());
  EXPECT_THAT(run.Finish<NoteRecord>().at(0).text, HasSubstr("room for copies"));
}

TEST(ImageTable, SamplesCountAsLostOnlyIfTheHostGotNoCopy) {
  for (const bool is_lost_before_sending : {true, false}) {
    ScriptedRun run;
    run.Sample();
    run.Sample();
    const uint32_t id = run.Sample().image.id;
    if (!is_lost_before_sending) run.recorder.image_pulls().OnImageSent(id);
    run.files.by_path["/app"]->facts.loss = FileLoss::kGone;
    run.recorder.image_pulls().OnImageSent(id);
    EXPECT_EQ(run.Finish<NoteRecord>().size(), is_lost_before_sending ? 1U : 0U);
  }
}

TEST(ImageTable, AFileThatBecomesTransientIsOfferedOnceMore) {
  ScriptedRun run;
  run.recorder.image_pulls().OnImageDeclined(run.Sample().image.id);
  ScriptedFile& file = *run.files.by_path["/app"];
  file.facts.is_transient = true;
  run.Checkpoint();
  const std::vector<ImageRecord> records = run.Finish<ImageRecord>();
  ASSERT_EQ(records.size(), 2U);
  EXPECT_FALSE(records[0].is_transient);
  EXPECT_TRUE(records[1].is_transient);
  EXPECT_TRUE(file.is_awaited);
}

TEST(ImageTable, ALargeCopyIsOfferedWithoutWaitingForACheckpoint) {
  for (const uint64_t copied_bytes : {uint64_t{1000}, uint64_t{1} << 20}) {
    ScriptedRun run;
    run.files.by_path["/app"]->facts.copied_bytes = copied_bytes;
    ThreadInLeaf thread;
    run.sink().OnStackSample(run.SampleOf(thread));
    EXPECT_EQ(run.stream.All<ImageRecord>().empty(), copied_bytes == 1000);
  }
}

// Runs four programs, and gives the letters of those that the recorder still holds.
std::string KeptOfFour(const IdleImageLimits& limits, const LiveFile::State& facts) {
  ScriptedRun run({.idle_images = limits});
  std::map<char, std::weak_ptr<ScriptedFile>> files;
  for (const char letter : {'a', 'b', 'c', 'd'}) {
    const std::string path = {'/', letter};
    run.files.Add(path)->facts = facts;
    run.recorder.image_pulls().OnImageDeclined(run.RunOnce(path).id);
    files[letter] = Unlink(run, path);
  }
  run.Checkpoint();
  std::string kept;
  for (const auto& [letter, file] : files) {
    if (!file.expired()) kept += letter;
  }
  return kept;
}

TEST(ImageTable, OnlyTheLatestIdleImagesAreKept) {
  EXPECT_EQ(KeptOfFour({}, {}), "abcd");
  EXPECT_EQ(KeptOfFour({.count = 1}, {}), "d");
}

TEST(ImageTable, IdleCopiesAreBoundedButForTheLastTwo) {
  EXPECT_EQ(KeptOfFour({.transient_bytes = 3'500'000}, {.is_transient = true, .copied_bytes = 1'000'000}),
            "bcd");
  EXPECT_EQ(KeptOfFour({.transient_bytes = 1}, {.is_transient = true, .copied_bytes = 1000}), "cd");
}

TEST(ImageTable, IdleUnwindDataBeyondTheLimitIsReadAgain) {
  ScriptedRun run({.idle_images = {.lasting_bytes = 1}});
  const auto file = run.files.Add("/tool");
  EXPECT_EQ(run.RunOnce("/tool").id, run.RunOnce("/tool").id);
  EXPECT_EQ(file->unwind_data_reads, 2);
}

TEST(ImageTable, UnwindDataOfAMappedFileStaysOnlyWhileStacksUseIt) {
  ScriptedRun run({.idle_images = {.lasting_bytes = 1}});
  const auto plugin = run.files.Add("/plugin");
  run.Map(kOtherAddress, "/plugin");
  run.Sample(kOtherAddress);
  for (int sweep = 0; sweep < 30; ++sweep) {
    run.Sample();
    run.Checkpoint();
  }
  EXPECT_EQ(run.Sample(kOtherAddress).record.end, StackEnd::kComplete);
  EXPECT_EQ(plugin->unwind_data_reads, 2);
  EXPECT_EQ(run.files.by_path["/app"]->unwind_data_reads, 1);
}

TEST(ImageTable, ALateSampleOfAnEndedProcessSurvivesTheLossOfItsImage) {
  ScriptedRun run({.idle_images = {.count = 0}});
  run.recorder.image_pulls().OnImageDeclined(run.Sample().image.id);
  run.sink().OnExit(run.now_ns, kApp);
  EXPECT_EQ(run.Sample().stack, "[Unknown]+400104 ...");
}

TEST(ImageTable, UnwindTablesFromTheHostServeTheFileWithTheirBuildId) {
  ScriptedRun run;
  run.recorder.AddUnwindTables({{"abababab", small_program::DebugFrame()}});
  run.files.by_path["/known"] = std::make_shared<ScriptedFile>(small_program::File("", 4));
  run.files.by_path["/other"] = std::make_shared<ScriptedFile>(small_program::File("", 8));
  run.Map(kAppAddress, "/known");
  run.Map(kOtherAddress, "/other");
  EXPECT_EQ(run.Sample().record.end, StackEnd::kComplete);
  EXPECT_EQ(run.Sample(kOtherAddress).record.end, StackEnd::kNoUnwindInfo);
}

TEST(ImageTable, AnonymousCodeAndDumpsHintAtAJitCompiler) {
  ScriptedRun run;
  run.Map(0x1000, "[vsyscall]");
  EXPECT_THAT(run.recorder.jit().TakeJitHints(), IsEmpty());
  run.Map(0x2000, "//anon");
  run.Map(0x3000, "//anon");
  run.Map(0x4000, "/tmp/jit-10.dump");
  const std::vector<JitHint> hints = run.recorder.jit().TakeJitHints();
  ASSERT_EQ(hints.size(), 2U);
  EXPECT_EQ(hints[0].dump_path, "");
  EXPECT_EQ(hints[1].dump_path, "/tmp/jit-10.dump");
  EXPECT_THAT(run.recorder.jit().TakeJitHints(), IsEmpty());
}

TEST(ImageTable, AGeneratedObjectAppliesFromItsOwnTime) {
  ScriptedRun run;
  run.recorder.jit().AddGeneratedObject(run.now_ns + kMillisecond, kApp.pid,
                                        std::make_shared<MemorySource>(small_program::File()));
  EXPECT_EQ(run.Sample(0).image.kind, ImageKind::kUnmapped);
  const DecodedSample sample = run.Sample(0);
  EXPECT_EQ(sample.image.kind, ImageKind::kJit);
  EXPECT_EQ(sample.record.end, StackEnd::kComplete);
}

}  // namespace
}  // namespace xprof
