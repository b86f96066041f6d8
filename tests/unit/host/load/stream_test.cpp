#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <map>
#include <random>

#include "tests/unit/scripted_stream.h"

namespace xprof {
namespace {

// Sample number N weighs N + 1, so each one that is read back can be told from the rest.
struct Recording {
  Recording() {
    ScriptedStream stream({/*epoch_entries=*/400});
    std::mt19937 random(7);
    for (uint64_t weight = 1; weight <= 600; ++weight) {
      stacks.emplace_back(1 + random() % 12);
      for (uint32_t& function : stacks.back()) function = random() % 8;
      stream.Add(stacks.back(), weight, 1 + random() % 3);
      if (weight % 20 != 0) continue;
      stream.Checkpoint();
      samples_up_to[stream.size()] = weight;
    }
    bytes = stream.Finish();
  }

  void AssertReportsAllBefore(const Profile& profile, size_t offset) const {
    const uint64_t whole = std::prev(samples_up_to.upper_bound(offset))->second;
    RC_ASSERT(profile.samples.size() >= whole);
    for (const Sample& sample : profile.samples) {
      RC_ASSERT(sample.weight > whole || sample.end == StackEnd::kComplete);
      if (sample.end != StackEnd::kComplete) continue;
      std::vector<uint32_t> read;
      for (uint32_t stack = sample.stack; stack != kRootStack; stack = profile.stacks[stack].parent) {
        read.insert(read.begin(),
                    profile.frames[profile.stacks[stack].frame].offset / ScriptedStream::kFunctionBytes);
      }
      RC_ASSERT(read == stacks.at(sample.weight - 1));
    }
  }

  std::vector<std::vector<uint32_t>> stacks;
  std::map<size_t, uint64_t> samples_up_to = {{0, 0}};
  std::string bytes;
};

size_t AnyBelow(size_t limit) { return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, limit)); }

TEST(Stream, ReadsBackWholeAcrossEpochs) {
  const Recording recording;
  const Profile profile = ScriptedStream::Read(recording.bytes);
  EXPECT_TRUE(profile.IsComplete());
  EXPECT_EQ(profile.samples.size(), 600U);
  recording.AssertReportsAllBefore(profile, recording.bytes.size());
}

TEST(Stream, ACutLosesOnlyWhatFollows) {
  const Recording recording;
  EXPECT_TRUE(rc::check([&] {
    const size_t cut = AnyBelow(recording.bytes.size());
    const Profile profile = ScriptedStream::Read(recording.bytes.substr(0, cut));
    RC_ASSERT(!profile.IsComplete());
    recording.AssertReportsAllBefore(profile, cut);
  }));
}

TEST(Stream, DamageIsNoticedAndNeverGivesAWrongStack) {
  const Recording recording;
  EXPECT_TRUE(rc::check([&] {
    std::string bytes = recording.bytes;
    const size_t start = AnyBelow(bytes.size());
    for (size_t at = start, end = std::min(bytes.size(), start + 1 + AnyBelow(100)); at < end; ++at) {
      bytes[at] ^= static_cast<char>(1 + AnyBelow(255));
    }
    const Profile profile = ScriptedStream::Read(bytes);
    RC_ASSERT(!profile.IsComplete());
    RC_ASSERT(profile.samples.size() >= 540U);
    recording.AssertReportsAllBefore(profile, start);
  }));
}

TEST(Stream, UnknownRecordsAreSkipped) {
  std::string payload;
  AppendVarint(payload, 9999);
  AppendVarint(payload, 3);
  payload += "new" + EncodeRecord(SampleRecord{0, 0, 0, 0, 0, 5}) + EncodeRecord(EndRecord{});
  const Profile profile = ScriptedStream::Read(CompressChunk({}, ByteReader(payload)));
  EXPECT_TRUE(profile.IsComplete());
  EXPECT_EQ(profile.metrics.at(0).sampled, 5U);
}

TEST(Recorder, ASampleInsideExecHasNoFrameOfTheProgramThatTookItsAddress) {
  ScriptedStream stream;
  SampleSink& recorder = stream.recorder().samples();
  recorder.OnExec(kSecond, 1, "next", /*is_certain=*/true);
  recorder.OnMapping(kSecond, {1, 1},
                     {ScriptedStream::kCodeStart, 2 * ScriptedStream::kCodeStart, 0, 0, "/next"});
  const Registers registers{ScriptedStream::kCodeStart, ~0U};
  const auto has_only_kernel_frames = [&](const std::string& stack_copy) {
    StackMemory memory(0, stack_copy.data(), stack_copy.size());
    StackSample sample{.time_ns = kSecond, .task = {.pid = 1, .tid = 1}, .weight = kMillisecond};
    sample.stack = {.kernel_chain = {~uint64_t{0xfff}}, .registers = &registers, .memory = &memory};
    return recorder.OnStackSample(sample).EndsWith(StackEnd::kKernelOnly);
  };
  EXPECT_TRUE(has_only_kernel_frames(""));
  EXPECT_FALSE(has_only_kernel_frames(std::string(64, '\0')));
  // From then on, an empty copy is a fault on the stack's own page.
  EXPECT_FALSE(has_only_kernel_frames(""));
}

TEST(Recorder, ASlowLinkCostsStacksFirstAndThenSamples) {
  const RecorderLimits limits;
  ScriptedStream stream(limits);
  for (const size_t backlog : {size_t{0}, limits.cut_backlog_bytes, limits.drop_backlog_bytes}) {
    stream.backlog_bytes = backlog;
    stream.Add({1, 2, 3}, 1);
  }
  const Profile profile = ScriptedStream::Read(stream.Finish());
  ASSERT_EQ(profile.samples.size(), 2U);
  EXPECT_EQ(profile.samples[0].end, StackEnd::kComplete);
  EXPECT_EQ(profile.samples[1].end, StackEnd::kCutByPressure);
  EXPECT_EQ(profile.Losses(LossKind::kLinkSlow), 1U);
}

}  // namespace
}  // namespace xprof
