#include <gtest/gtest.h>

#include "tests/unit/target/record/scripted_run.h"

namespace xprof {
namespace {

TEST(CodeLookup, FindsTheEntryOfAFunctionWithUnwindData) {
  ScriptedRun run;
  CodeLookup& code = run.recorder.code();
  FunctionEntry entry;
  Frame frame{};
  EXPECT_FALSE(code.FindEntry(run.now_ns, kApp, kOtherAddress, entry, frame));
  EXPECT_FALSE(code.FindEntry(run.now_ns, kApp, kAppAddress + small_program::kUndescribed, entry, frame));

  ASSERT_TRUE(code.FindEntry(run.now_ns, kApp, kAppAddress + small_program::kCaller + 5, entry, frame));
  EXPECT_EQ(entry.address, kAppAddress + small_program::kCaller);
  EXPECT_EQ(entry.offset, small_program::kCaller);
  EXPECT_EQ(entry.image, "/app");
  EXPECT_EQ(frame.offset, small_program::kCaller);
}

TEST(CodeLookup, ItsFramesLastAfterTheProcessAndItsImagesAreGone) {
  ScriptedRun run({.idle_images = {.count = 0}});
  run.files.Add("/other");
  FunctionEntry entry;
  TracedSite site{
      .frames = {Frame(), run.recorder.code().FrameIn(kApp, ProgramAt(kOtherAddress, "/other"), 8)}};
  ASSERT_TRUE(run.recorder.code().FindEntry(run.now_ns, kApp, kAppAddress + small_program::kLeaf, entry,
                                            site.frames[0]));
  run.sink().OnExit(run.now_ns, kApp);
  run.recorder.traces().AddSample(run.now_ns, kApp, site, {});
  EXPECT_EQ(run.Samples().at(0).stack, "/app+100 /other+8");
}

TEST(CodeLookup, OnlyCodeWithoutACallerIsAThreadsEntry) {
  ScriptedRun run;
  CodeLookup& code = run.recorder.code();
  EXPECT_TRUE(code.IsThreadEntry(run.now_ns, kApp, kAppAddress + small_program::kStart));
  EXPECT_FALSE(code.IsThreadEntry(run.now_ns, kApp, kAppAddress + small_program::kCaller));
  EXPECT_FALSE(code.IsThreadEntry(run.now_ns, kApp, kOtherAddress));
}

}  // namespace
}  // namespace xprof
