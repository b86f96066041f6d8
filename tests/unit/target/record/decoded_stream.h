// Takes the chunks of a stream, and reads them strictly: each id must be defined in the epoch that uses it.
#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <atomic>
#include <map>
#include <string>
#include <vector>

#include "target/format/chunk.h"
#include "target/record/stream_writer.h"

namespace xprof {

struct DecodedSample {
  uint64_t time_ns = 0;
  uint32_t epoch = 0;
  SampleRecord record;  // For a slice, the fields that it shares with a sample. Its length is the weight.
  ThreadRecord thread;
  ProcessRecord process;
  std::vector<Label> labels;
  // Innermost first, such as "/app+104 /app+118", and then " ..." if the callers are missing.
  std::string stack;
  ImageRecord image;  // Of the innermost frame.
};

class DecodedStream final : public ChunkOutput {
 public:
  size_t BacklogBytes() const override { return backlog_bytes; }

  void Put(std::string chunk) override {
    ByteReader in(chunk);
    ChunkHeader header;
    ByteReader payload;
    ASSERT_TRUE(OpenChunk(in, header, payload));
    EXPECT_EQ(header.sequence, chunk_count);
    ++chunk_count;
    if (header.epoch != epoch) defined_ = {};
    epoch = header.epoch;
    time_ns_ = 0;
    RecordView view;
    while (NextRecord(payload, view)) {
      records_.emplace_back(view.type, view.fields.Rest());
      Read(view);
    }
  }

  // In the order of the stream.
  template <typename Record>
  std::vector<Record> All() const {
    std::vector<Record> found;
    for (const auto& [type, fields] : records_) {
      Record record;
      if (RecordView{type, ByteReader(fields)}.As(record)) found.push_back(record);
    }
    return found;
  }

  std::vector<DecodedSample> samples;
  std::vector<DecodedSample> slices;
  std::vector<uint64_t> counter_times_ns;
  uint32_t chunk_count = 0;
  uint32_t epoch = 0;
  std::atomic<size_t> backlog_bytes = 0;

 private:
  struct Definitions {
    std::map<uint32_t, MetricRecord> metrics;
    std::map<uint32_t, ProcessRecord> processes;
    std::map<uint32_t, ThreadRecord> threads;
    std::map<uint32_t, TrackRecord> tracks = {{kOwnThreadTrack, {}}};
    std::map<uint32_t, ImageRecord> images;
    std::map<uint32_t, FrameRecord> frames;
    std::map<uint32_t, LabelsRecord> labels = {{0, {}}};
    std::map<uint32_t, std::pair<uint32_t, uint32_t>> stacks;  // The parent and the frame.
  };

  template <typename Record>
  static void Define(const RecordView& view, std::map<uint32_t, Record>& by_id) {
    Record record;
    if (view.As(record)) by_id[record.id] = record;
  }

  void Read(const RecordView& view) {
    Define(view, defined_.metrics);
    Define(view, defined_.processes);
    Define(view, defined_.threads);
    Define(view, defined_.tracks);
    Define(view, defined_.images);
    Define(view, defined_.frames);
    Define(view, defined_.labels);
    if (FrameRecord frame; view.As(frame)) {
      EXPECT_TRUE(defined_.images.contains(frame.image));
    }
    if (StacksRecord stacks; view.As(stacks)) DefineStacks(stacks);
    if (TrackRecord track; view.As(track)) ExpectTrack(track.parent);
    if (LabelsRecord labels; view.As(labels)) ExpectTrack(labels.queue_track);
    if (SampleRecord sample; view.As(sample)) samples.push_back(Decode(sample));
    if (SliceRecord slice; view.As(slice)) AddSlice(slice);
    if (CounterRecord counter; view.As(counter)) AddCounter(counter);
  }

  void ExpectTrack(uint32_t id) const { EXPECT_TRUE(defined_.tracks.contains(id)) << id; }

  void AddSlice(const SliceRecord& slice) {
    ExpectTrack(slice.track);
    slices.push_back(Decode({.time_step_ns = slice.time_step_ns,
                             .stack = slice.stack,
                             .thread = slice.thread,
                             .cpu = slice.cpu,
                             .metric = slice.metric,
                             .weight = slice.length_ns,
                             .end = slice.end,
                             .labels = slice.labels}));
  }

  void AddCounter(const CounterRecord& counter) {
    ExpectTrack(counter.track);
    time_ns_ += static_cast<uint64_t>(counter.time_step_ns);
    counter_times_ns.push_back(time_ns_);
  }

  void DefineStacks(const StacksRecord& stacks) {
    uint32_t parent = stacks.parent;
    uint32_t id = stacks.first_id;
    for (const uint32_t frame : stacks.frames) {
      EXPECT_FALSE(defined_.stacks.contains(id));
      defined_.stacks[id] = {parent, frame};
      parent = id;
      ++id;
    }
  }

  DecodedSample Decode(const SampleRecord& record) {
    time_ns_ += static_cast<uint64_t>(record.time_step_ns);
    EXPECT_TRUE(defined_.metrics.contains(record.metric));
    DecodedSample sample{.time_ns = time_ns_, .epoch = epoch, .record = record};
    sample.thread = defined_.threads.at(record.thread);
    sample.process = defined_.processes.at(sample.thread.process);
    sample.labels = defined_.labels.at(record.labels).labels;
    uint32_t stack = record.stack;
    while (stack >= kFirstStack) {
      const FrameRecord& frame = defined_.frames.at(defined_.stacks.at(stack).second);
      const ImageRecord& image = defined_.images.at(frame.image);
      if (sample.stack.empty()) {
        sample.image = image;
      } else {
        sample.stack += " ";
      }
      sample.stack += image.kind == ImageKind::kNamed ? image.path + image.function
                                                      : fmt::format("{}+{:x}", image.path, frame.offset);
      stack = defined_.stacks.at(stack).first;
    }
    if (stack == kSkippedStack) sample.stack += " ...";
    return sample;
  }

  std::vector<std::pair<uint64_t, std::string>> records_;
  Definitions defined_;
  uint64_t time_ns_ = 0;
};

}  // namespace xprof
