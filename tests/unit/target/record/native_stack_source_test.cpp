// From what a driver has captured to frames.
#include <gtest/gtest.h>

#include "tests/unit/target/record/scripted_run.h"

namespace xprof {
namespace {

TEST(NativeStacks, KernelFramesComeBeforeTheUsersOwn) {
  ScriptedRun run;
  ThreadInLeaf thread;
  RawSample sample = run.SampleOf(thread);
  sample.kernel_chain = {0xf1, 0xf2};
  const DecodedSample decoded = run.Record(sample);
  EXPECT_EQ(decoded.stack, std::string("vmlinux+f1 vmlinux+f2 ") + kWholeAppStack);
  EXPECT_EQ(decoded.image.identity, "the kernel");
}

TEST(NativeStacks, AReadyChainStopsAtTheFirstAddressOutsideCode) {
  ScriptedRun run;
  RawSample sample{.time_ns = run.now_ns, .task = kApp, .weight = 1};
  sample.chain_end = StackEnd::kFramePointers;
  // A return address may lie just past the end of the code.
  sample.user_chain = {kAppAddress, kAppAddress + 0x1000, 0x77, kAppAddress + 8};
  EXPECT_EQ(run.Record(sample).stack, "/app+0 /app+1000 ...");
  sample.user_chain = {0x77, kAppAddress + 8};
  EXPECT_EQ(run.Record(sample).stack, "[Unknown]+77 ...");
  sample.user_chain = {};
  EXPECT_EQ(run.Record(sample).stack, "[Unknown]+0 ...");
  EXPECT_EQ(run.files.by_path["/app"]->unwind_data_reads, 0);
}

TEST(NativeStacks, AStackThatOutrunsItsCopySaysWhoMadeTheCopyShort) {
  ScriptedRun run;
  ThreadInLeaf thread;
  thread.KeepStackBytes(8);
  RawSample sample = run.SampleOf(thread);
  EXPECT_EQ(run.Record(sample).record.end, StackEnd::kCopyExhausted);
  sample.is_capped = true;
  EXPECT_EQ(run.Record(sample).record.end, StackEnd::kCapped);
  sample.memory_was_cut = true;
  EXPECT_EQ(run.Record(sample).record.end, StackEnd::kCutByPressure);
}

TEST(NativeStacks, OfTwoSourcesExactlyOneKeepsASample) {
  for (const size_t depth : {1, 100}) {
    ScriptedRun run;
    for (const RawSample::Keep keep : {RawSample::Keep::kIfShallow, RawSample::Keep::kIfDeep}) {
      ThreadInLeaf thread(kAppAddress, depth);
      RawSample sample = run.SampleOf(thread);
      sample.keep = keep;
      sample.shallow_bytes = 64;
      sample.cpu = keep == RawSample::Keep::kIfDeep ? 1 : 0;
      run.sink().OnSample(sample);
    }
    ASSERT_EQ(run.Samples().size(), 1U);
    EXPECT_EQ(run.Samples()[0].record.cpu, depth == 100 ? 1U : 0U);
  }
}

}  // namespace
}  // namespace xprof
