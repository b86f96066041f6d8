// From what a driver has captured to frames.
#include <gtest/gtest.h>

#include "target/record/process_snapshot.h"
#include "tests/unit/target/record/scripted_run.h"

namespace xprof {
namespace {

TEST(NativeStacks, KernelFramesComeBeforeTheUsersOwn) {
  ScriptedRun run;
  ThreadInLeaf thread;
  StackSample sample = run.SampleOf(thread);
  sample.stack.kernel_chain = {0xf1, 0xf2};
  const DecodedSample decoded = run.Record(sample);
  EXPECT_EQ(decoded.stack, std::string("vmlinux+f1 vmlinux+f2 ") + kWholeAppStack);
  EXPECT_EQ(decoded.image.identity, "the kernel");
}

TEST(NativeStacks, AReadyChainStopsAtTheFirstAddressOutsideCode) {
  ScriptedRun run;
  StackSample sample{.time_ns = run.now_ns, .task = kApp, .weight = 1};
  sample.stack.chain_end = StackEnd::kFramePointers;
  // A return address may lie just past the end of the code.
  sample.stack.user_chain = {kAppAddress, kAppAddress + 0x1000, 0x77, kAppAddress + 8};
  EXPECT_EQ(run.Record(sample).stack, "/app+0 /app+1000 ...");
  sample.stack.user_chain = {0x77, kAppAddress + 8};
  EXPECT_EQ(run.Record(sample).stack, "[Unknown]+77 ...");
  sample.stack.user_chain = {};
  EXPECT_EQ(run.Record(sample).stack, "[Unknown]+0 ...");
  EXPECT_EQ(run.files.by_path["/app"]->unwind_data_reads, 0);
}

TEST(NativeStacks, AStackThatOutrunsItsCopySaysWhoMadeTheCopyShort) {
  ScriptedRun run;
  ThreadInLeaf thread;
  thread.KeepStackBytes(8);
  StackSample sample = run.SampleOf(thread);
  EXPECT_EQ(run.Record(sample).record.end, StackEnd::kCopyExhausted);
  sample.stack.end_beyond_memory = StackEnd::kCapped;
  EXPECT_EQ(run.Record(sample).record.end, StackEnd::kCapped);
  sample.stack.end_beyond_memory = StackEnd::kCutByPressure;
  EXPECT_EQ(run.Record(sample).record.end, StackEnd::kCutByPressure);
}

TEST(NativeStacks, OfTwoSourcesExactlyOneKeepsASample) {
  for (const size_t depth : {1, 100}) {
    ScriptedRun run;
    for (const DepthFilter keep : {DepthFilter::kOnlyShallow, DepthFilter::kOnlyDeep}) {
      ThreadInLeaf thread(kAppAddress, depth);
      StackSample sample = run.SampleOf(thread);
      sample.depth_filter = keep;
      sample.shallow_bytes = 64;
      sample.cpu = keep == DepthFilter::kOnlyDeep ? 1 : 0;
      const bool is_its_kind = (keep == DepthFilter::kOnlyDeep) == (depth == 100);
      EXPECT_EQ(run.sink().OnStackSample(sample).is_recorded(), is_its_kind);
    }
    ASSERT_EQ(run.Samples().size(), 1U);
    EXPECT_EQ(run.Samples()[0].record.cpu, depth == 100 ? 1U : 0U);
  }
}

TEST(NativeStacks, InsideExecOrExitOnlyTheKernelHasFrames) {
  ScriptedRun run;
  const auto end_in_kernel = [&](uint64_t load_address, size_t copied_bytes) {
    ThreadInLeaf thread(load_address);
    thread.KeepStackBytes(copied_bytes);
    StackSample sample = run.SampleOf(thread);
    sample.stack.kernel_chain = {0xf1};
    return run.Record(sample).record.end;
  };
  EXPECT_EQ(end_in_kernel(kAppAddress, 0), StackEnd::kKernelOnly);
  EXPECT_EQ(end_in_kernel(kAppAddress, 16), StackEnd::kComplete);
  // From then on, an empty copy is a fault on the stack's own page, unless the code is gone too.
  EXPECT_EQ(end_in_kernel(kAppAddress, 0), StackEnd::kCopyExhausted);
  EXPECT_EQ(end_in_kernel(kOtherAddress, 0), StackEnd::kKernelOnly);
}

TEST(NativeStacks, AStaleStackPointerCutsOnlyAStackInASystemCall) {
  std::string program = small_program::File();
  program.replace(small_program::kLeaf + 2, 2, "\x0f\x05");  // syscall
  ScriptedRun run;
  run.files.by_path["/caller"] = std::make_shared<ScriptedFile>(program);
  run.Map(kOtherAddress, "/caller");
  const auto record_in_kernel = [&](uint64_t load_address) {
    ThreadInLeaf thread(load_address);
    StackSample sample = run.SampleOf(thread);
    sample.stack.kernel_chain = {0xf1};
    sample.stack.may_have_stale_sp = true;
    return run.Record(sample);
  };

  EXPECT_EQ(record_in_kernel(kAppAddress).record.end, StackEnd::kComplete);
  const DecodedSample in_system_call = record_in_kernel(kOtherAddress);
  EXPECT_EQ(in_system_call.stack, "vmlinux+f1 /caller+104 ...");
  EXPECT_EQ(in_system_call.record.end, StackEnd::kStaleStackPointer);
}

TEST(StackSources, ALaterSourceWorksOnTheNativeFrames) {
  struct Interpreter final : StackSource {
    void AddFrames(const CapturedStack& /*captured*/, ProcessSnapshot& process,
                   CallStack& stack) const override {
      stack.frames.at(1) = process.NamedFrame("script:", "main");
    }
  };
  const Interpreter interpreter;
  ScriptedRun run;
  run.recorder.AddStackSource(interpreter);
  EXPECT_EQ(run.Sample().stack, "/app+104 script:main /app+128");
}

}  // namespace
}  // namespace xprof
