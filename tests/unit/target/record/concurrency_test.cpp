// The recorder holds its lock over no read of a file or a stack, and stays right while threads overtake each
// other.
#include <gmock/gmock.h>

#include <new>
#include <thread>

#include "tests/unit/target/record/held_up_thread.h"
#include "tests/unit/target/record/scripted_run.h"

namespace xprof {
namespace {

constexpr TaskId kSlowTask{30, 30};
constexpr const char* kWholeSlowStack = "/slow+104 /slow+118 /slow+128";

// The stack of a stopped thread, which is fetched when it is first read.
class FetchedStack final : public StackMemory {
 public:
  FetchedStack(std::string bytes, std::function<void()> before_fetch)
      : stack_bytes_(std::move(bytes)), before_fetch_(std::move(before_fetch)) {}

 private:
  bool MoveWindow(uint64_t /*address*/) override {
    before_fetch_();
    SetWindow(kStackAddress, stack_bytes_.data(), stack_bytes_.size());
    return true;
  }

  const std::string stack_bytes_;
  const std::function<void()> before_fetch_;
};

// The app, and a second process whose sample or mapping is held up.
class RecorderThreads : public testing::Test {
 protected:
  explicit RecorderThreads(const RecorderLimits& limits = {}) : run_(limits) {
    run_.Sample();
    run_.sink().OnExec(kSecond, kSlowTask.pid, "slow", /*is_certain=*/true);
    run_.Map(kOtherAddress, "/slow", kSlowTask);
  }

  void HoldAtOperation(const std::string& name) {
    run_.files.before_operation = [this, name](const std::string& operation) {
      if (operation == name) held_.HoldHere();
    };
  }

  void SampleSlowTask(
      const std::vector<uint64_t>& kernel_chain = {}, const std::function<void()>& at_stack = [] {}) {
    const ThreadInLeaf thread(kOtherAddress);
    FetchedStack memory(thread.bytes, at_stack);
    StackSample sample{.time_ns = kSecond, .task = kSlowTask, .weight = 1};
    sample.stack = {.kernel_chain = kernel_chain, .registers = &thread.registers, .memory = &memory};
    run_.sink().OnStackSample(sample);
  }

  void HoldAtStack(const std::function<void()>& meanwhile) {
    held_.Run([&] { SampleSlowTask({}, [&] { held_.HoldHere(); }); }, meanwhile);
  }

  // A new program starts, is sampled and ends, and the stream reaches the host.
  void ExpectOthersToGoOnDuring(const std::function<void()>& slow_work) {
    run_.files.Add("/tool");
    held_.Run(slow_work, [&] {
      EXPECT_EQ(run_.Sample().stack, kWholeAppStack);
      EXPECT_EQ(run_.RunOnce("/tool").path, "/tool");
      run_.Checkpoint();
    });
  }

  DecodedSample LastSample() { return run_.Samples().back(); }

  HeldUpThread held_;
  ScriptedRun run_;
  std::shared_ptr<ScriptedFile> slow_file_ = run_.files.Add("/slow");
};

TEST_F(RecorderThreads, ReadingAStackHoldsUpNobody) {
  ExpectOthersToGoOnDuring([&] { SampleSlowTask({}, [&] { held_.HoldHere(); }); });
  EXPECT_EQ(LastSample().stack, kWholeSlowStack);
}

TEST_F(RecorderThreads, ReadingUnwindDataHoldsUpNobody) {
  slow_file_->before_read = [&](uint64_t offset, size_t /*count*/) {
    if (offset == small_program::kUnwindData) held_.HoldHere();
  };
  ExpectOthersToGoOnDuring([&] { SampleSlowTask(); });
  EXPECT_EQ(LastSample().stack, kWholeSlowStack);
}

TEST_F(RecorderThreads, HashingAFileHoldsUpNobody) {
  slow_file_->before_read = [&](uint64_t /*offset*/, size_t count) {
    if (count == small_program::kFileBytes) held_.HoldHere();
  };
  ExpectOthersToGoOnDuring([&] { SampleSlowTask(); });
  EXPECT_EQ(LastSample().stack, kWholeSlowStack);
  EXPECT_THAT(LastSample().image.identity, testing::StartsWith("h"));
}

TEST_F(RecorderThreads, IdentifyingTheKernelHoldsUpNobody) {
  HoldAtOperation("kernel");
  ExpectOthersToGoOnDuring([&] { SampleSlowTask({0xf1}); });
}

TEST_F(RecorderThreads, ReadingARankHoldsUpNobody) {
  HoldAtOperation("rank");
  ExpectOthersToGoOnDuring([&] { SampleSlowTask(); });
}

TEST_F(RecorderThreads, OpeningAMappedFileHoldsUpNobody) {
  HoldAtOperation("open");
  ExpectOthersToGoOnDuring([&] { run_.Map(kAppAddress, "/slow", kSlowTask); });
}

TEST_F(RecorderThreads, OpeningAllMappedFilesHoldsUpNobody) {
  HoldAtOperation("open");
  ExpectOthersToGoOnDuring([&] { run_.sink().OnAllMappings(kSecond, kSlowTask, {ProgramAt(0, "/slow")}); });
}

TEST_F(RecorderThreads, OpeningATracersFilesHoldsUpNobody) {
  HoldAtOperation("open");
  ExpectOthersToGoOnDuring([&] { run_.recorder.traces().SpaceOf(kSlowTask, {ProgramAt(0, "/slow")}); });
}

TEST_F(RecorderThreads, SearchingForCodeHoldsUpNobody) {
  HoldAtOperation("search");
  ExpectOthersToGoOnDuring([&] { run_.Map(kOtherAddress, "//anon", kSlowTask); });
}

TEST_F(RecorderThreads, ComparingCodeWithMemoryHoldsUpNobody) {
  run_.Map(kOtherAddress, "//anon", kSlowTask);
  run_.files.Hide("/slow", kOtherAddress);
  run_.files.hidden->is_writable = true;
  HoldAtOperation("compare");
  ExpectOthersToGoOnDuring([&] {
    SampleSlowTask();
    SampleSlowTask();
  });
  EXPECT_EQ(LastSample().stack, kWholeSlowStack);
}

TEST_F(RecorderThreads, CopyingDeletedFilesHoldsUpNobody) {
  HoldAtOperation("release");
  ExpectOthersToGoOnDuring([&] { run_.recorder.Checkpoint({}, {}); });
}

TEST_F(RecorderThreads, ClosingARetiredFileHoldsUpNobody) {
  const auto close_slowly = [&](ScriptedFile* file) {
    held_.HoldHere();
    delete file;
  };
  run_.files.by_path["/deleted"].reset(new ScriptedFile(), close_slowly);
  run_.files.by_path["/deleted"]->facts.holds_deleted_file = true;
  run_.recorder.image_pulls().OnImageSent(run_.RunOnce("/deleted").id);
  run_.files.by_path.erase("/deleted");
  ExpectOthersToGoOnDuring([&] { run_.recorder.Checkpoint({}, {}); });
}

TEST_F(RecorderThreads, AStackIsReadAgainstTheMappingsOfItsOwnMoment) {
  // The callers are in another mapping than the leaf, which is looked up only after the stack has been read.
  run_.Map(kAppAddress, "/app", kSlowTask);
  const ThreadInLeaf thread(kOtherAddress);
  FetchedStack memory(small_program::StackBytes(kAppAddress), [&] { held_.HoldHere(); });
  StackSample sample{.time_ns = kSecond, .task = kSlowTask, .weight = 1};
  sample.stack = {.registers = &thread.registers, .memory = &memory};

  held_.Run([&] { run_.sink().OnStackSample(sample); }, [&] { run_.Map(kAppAddress, "/slow", kSlowTask); });
  EXPECT_EQ(LastSample().stack, "/slow+104 /app+118 /app+128");
}

TEST_F(RecorderThreads, ASampleKeepsItsThreadAndItsImagesThroughAnExec) {
  slow_file_->facts.holds_deleted_file = true;
  const std::weak_ptr<ScriptedFile> file = slow_file_;
  slow_file_.reset();
  run_.files.by_path.erase("/slow");
  HoldAtStack([&] {
    run_.sink().OnExec(kSecond, kSlowTask.pid, "next", /*is_certain=*/true);
    run_.Checkpoint();
  });

  const DecodedSample sample = LastSample();
  EXPECT_EQ(sample.stack, kWholeSlowStack);
  EXPECT_EQ(sample.process.name, "slow");
  EXPECT_NE(run_.recorder.image_pulls().ImageBytes(sample.image.id), nullptr);
  run_.recorder.image_pulls().OnImageSent(sample.image.id);
  run_.Checkpoint();
  EXPECT_TRUE(file.expired());
}

TEST_F(RecorderThreads, TwoThreadsInOneBinaryShareItsUnwindData) {
  HoldAtStack([&] { SampleSlowTask(); });
  EXPECT_EQ(LastSample().stack, kWholeSlowStack);
  EXPECT_EQ(slow_file_->unwind_data_reads, 1);
}

TEST_F(RecorderThreads, ASpareWorkspaceGoesWithoutTakingTheUnwindDataAlong) {
  HoldAtStack([&] { SampleSlowTask(); });
  for (int sweep = 0; sweep < 30; ++sweep) run_.Checkpoint();
  SampleSlowTask();
  EXPECT_EQ(LastSample().stack, kWholeSlowStack);
  EXPECT_EQ(slow_file_->unwind_data_reads, 1);
}

TEST_F(RecorderThreads, WhatASearchFindsIsNotKeptIfTheMappingsChangedMeanwhile) {
  run_.Map(kOtherAddress, "//anon", kSlowTask);
  run_.files.Hide("/slow", kOtherAddress);
  HoldAtOperation("search");
  held_.Run([&] { SampleSlowTask(); },
            [&] { run_.sink().OnAllMappings(kSecond, kSlowTask, {ProgramAt(kOtherAddress, "//anon")}); });
  EXPECT_EQ(LastSample().stack, kWholeSlowStack);

  run_.files.hidden.reset();
  SampleSlowTask();
  EXPECT_EQ(LastSample().image.kind, ImageKind::kAnonymous);
}

TEST_F(RecorderThreads, AReadThatThrowsLeavesTheImageToTheNextSample) {
  slow_file_->before_read = [](uint64_t /*offset*/, size_t /*count*/) { throw std::bad_alloc(); };
  EXPECT_THROW(SampleSlowTask(), std::bad_alloc);
  slow_file_->before_read = nullptr;
  SampleSlowTask();
  EXPECT_EQ(LastSample().stack, kWholeSlowStack);
}

class RecorderThreadsWithShortEpochs : public RecorderThreads {
 protected:
  RecorderThreadsWithShortEpochs() : RecorderThreads({.epoch_entries = 1}) {}
};

// The decoder checks that each epoch defines all that it uses.
TEST_F(RecorderThreadsWithShortEpochs, ASampleMayEndInALaterEpochThanItBegan) {
  slow_file_->before_read = [&](uint64_t /*offset*/, size_t count) {
    if (count == small_program::kFileBytes) held_.HoldHere();
  };
  ExpectOthersToGoOnDuring([&] { SampleSlowTask(); });
  EXPECT_EQ(LastSample().stack, kWholeSlowStack);
  EXPECT_EQ(LastSample().epoch, 3U);
}

// Whatever the order, the outcome is the same. This one is mostly for ThreadSanitizer.
TEST_F(RecorderThreadsWithShortEpochs, ManyThreadsLoseNoSampleAndReadEachFileOnce) {
  constexpr size_t kThreads = 4;
  constexpr size_t kSamplesEach = 50;
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (size_t index = 0; index < kThreads; ++index) {
    threads.emplace_back([&] {
      for (size_t count = 0; count < kSamplesEach; ++count) SampleSlowTask();
    });
  }
  for (size_t count = 0; count < kSamplesEach; ++count) {
    run_.Map(kAppAddress, count % 2 == 0 ? "/app" : "//anon", kSlowTask);
    run_.Checkpoint();
  }
  for (std::thread& thread : threads) thread.join();

  const auto whole_stacks = std::ranges::count(run_.Samples(), kWholeSlowStack, &DecodedSample::stack);
  EXPECT_EQ(static_cast<size_t>(whole_stacks), kThreads * kSamplesEach);
  EXPECT_EQ(slow_file_->unwind_data_reads, 1);
}

}  // namespace
}  // namespace xprof
