// The recorder's picture of the app: its processes and threads, their mappings, and the images behind those.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "target/record/image_table.h"
#include "target/record/jit_sink.h"
#include "target/record/task_table.h"

namespace xprof {

// It lives in memory alone: whoever tells it of a file has opened that file before. For one thread at a time.
class ProcessModel {
 public:
  ProcessModel(StreamWriter& writer, const IdleImageLimits& limits)
      : tasks_(writer), images_(writer, limits) {}

  TaskTable& tasks() { return tasks_; }
  ImageTable& images() { return images_; }

  // Finds or makes the image of a mapping, and leaves it to the caller to map the region.
  CodeRegion RegionFor(uint64_t time_ns, uint32_t pid, const Mapping& mapping, const MappedImage& source);
  std::vector<JitHint> TakeJitHints();

  // Samples lag behind the news of generated code, and the earlier ones may be of other code at the same
  // address. So the code waits in a queue until MapGeneratedCode() has reached its time.
  void QueueGeneratedCode(uint64_t time_ns, uint32_t pid, const CodeRegion& region);
  void MapGeneratedCode(uint64_t until_ns);

  void Exit(uint64_t time_ns, TaskId task);
  // Whether enough threads have ended to pay for a sweep.
  bool IsSweepDue() const;
  // Lets go of the images that neither a running process nor any of `in_use` maps, as far as the limits ask.
  Released SweepImages(const std::vector<const ProcessCode*>& in_use);

  // `image` is the one whose loss would spoil the sample.
  void CountSample(uint32_t image);
  std::vector<NoteRecord> NotesOnLosses() const { return images_.NotesOnLosses(sample_count_); }

 private:
  struct QueuedCode {
    uint64_t time_ns;
    uint32_t pid;
    CodeRegion region;
  };

  void NoteJitHint(uint32_t pid, const Mapping& mapping);
  void MarkMapped(const ProcessCode& code);

  TaskTable tasks_;
  ImageTable images_;
  std::deque<QueuedCode> generated_code_;  // In time order.
  std::vector<JitHint> jit_hints_;
  size_t exits_since_sweep_ = 0;
  uint64_t sample_count_ = 0;
};

}  // namespace xprof
