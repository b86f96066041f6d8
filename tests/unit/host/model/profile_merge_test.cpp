#include "host/model/profile_merge.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/unit/hand_made_stream.h"

namespace xprof {
namespace {

using namespace made;

// Its metrics, stacks and devices come in an order that depends on the rank, so that their indexes differ.
Stream StreamOfRank(int64_t rank) {
  Stream stream({.host = rank < 2 ? "a" : "b", .rank = rank});
  if (rank % 2 == 1) stream.Wait(5, 7, /*thread=*/2);
  if (rank % 2 == 1) stream.Queue({.uuid = "other"});
  stream.Task("phase", 0, 100);
  stream.Cpu({kMain, rank == 1 ? kSolve : kQsort}, 10 + rank);
  const uint32_t queue = stream.Queue({.uuid = "shared"});
  stream.Launch({.queue = queue, .call_ns = 2, .start_ns = 20, .length_ns = 30, .bytes = 64});
  const uint32_t load = stream.Declare({.name = "Load", .kind = MetricKind::kCounter});
  stream.WriteAt(3, CounterRecord{.track = queue, .metric = load, .value = rank});
  stream.Write(FormulaRecord{.name = fmt::format("formula {}", rank)});
  stream.Write(SourceRecord{.name = fmt::format("source {}", rank)});
  return stream;
}

// Everything that holds an index.
std::vector<std::string> DumpOf(const Profile& profile) {
  std::vector<std::string> lines;
  lines.reserve(profile.samples.size());
  for (const Sample& sample : profile.samples) {
    lines.push_back(fmt::format("sample {} {} {} {} {}", sample.weight, sample.stack, sample.thread,
                                sample.labels, sample.metric));
  }
  for (const Slice& slice : profile.slices) {
    lines.push_back(fmt::format("slice {} {}", slice.sample, slice.track));
  }
  for (const CounterReading& reading : profile.counters) {
    lines.push_back(fmt::format("counter {} {} {}", reading.stream, reading.track, reading.metric));
  }
  for (const TrackInfo& track : profile.tracks) {
    lines.push_back(fmt::format("track {} {}", track.thread, track.device));
  }
  for (const DeviceInfo& device : profile.devices) {
    lines.push_back(fmt::format("device {} {}", device.host, device.track));
  }
  for (const LabelSet& set : profile.label_sets) lines.push_back(fmt::format("labels {}", set.device));
  for (const StackNode& stack : profile.stacks) {
    lines.push_back(fmt::format("stack {} {}", stack.parent, stack.frame));
  }
  for (const FrameInfo& frame : profile.frames) {
    lines.push_back(fmt::format("frame {} {}", frame.image, frame.offset));
  }
  for (const ThreadInfo& thread : profile.threads) {
    lines.push_back(fmt::format("thread {} {}", thread.stream, thread.process));
  }
  for (const MetricInfo& metric : profile.metrics) {
    lines.push_back(fmt::format("{} {} {}", metric.name, metric.sampled, metric.sample_count));
  }
  for (const FormulaRecord& formula : profile.formulas) lines.push_back(formula.name);
  for (const auto& [name, source] : profile.kernel_sources) lines.push_back(name);
  return lines;
}

void LoadRanks(int64_t first, int64_t end, ProfileBuilder& builder) {
  for (int64_t rank = first; rank < end; ++rank) {
    LoadStream(MemorySource(StreamOfRank(rank).Bytes()), builder);
  }
}

TEST(MergedProfile, IsTheSameWhereverTheStreamsWereDivided) {
  constexpr int64_t kRanks = 4;
  Profile at_once;
  ProfileBuilder at_once_builder(at_once);
  LoadRanks(0, kRanks, at_once_builder);

  for (int64_t cut = 1; cut < kRanks; ++cut) {
    Profile whole;
    ProfileBuilder builder(whole);
    LoadRanks(0, cut, builder);
    Profile part;
    ProfileBuilder part_builder(part);
    LoadRanks(cut, kRanks, part_builder);

    MergeProfile(std::move(part), builder);
    EXPECT_EQ(DumpOf(whole), DumpOf(at_once)) << cut;
  }
}

TEST(MergedProfile, DataOfAMetricThatHasNoRoomCountAsDamage) {
  Profile whole;
  ProfileBuilder builder(whole);
  for (size_t index = 0; index < kMaxMetrics; ++index) builder.AddMetric({.name = std::to_string(index)});
  Profile part;
  ProfileBuilder part_builder(part);
  LoadRanks(0, 1, part_builder);

  MergeProfile(std::move(part), builder);
  EXPECT_TRUE(whole.samples.empty());
  EXPECT_TRUE(whole.slices.empty());
  EXPECT_TRUE(whole.counters.empty());
  EXPECT_TRUE(whole.streams.at(0).IsDamaged());
}

}  // namespace
}  // namespace xprof
