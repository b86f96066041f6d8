// A sink that keeps what the code that stops threads tells it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/record/sample_sink.h"

namespace xprof {

class StopSink final : public SampleSink {
 public:
  void OnFork(uint64_t, TaskId, TaskId child) override { forked_tids.push_back(child.tid); }
  void OnExec(uint64_t, uint32_t, const std::string&, bool) override {}
  void OnRename(uint64_t, TaskId, const std::string&) override {}
  void OnExit(uint64_t, TaskId task) override { ended_tids.push_back(task.tid); }
  void OnMapping(uint64_t, TaskId, const Mapping&) override {}
  void OnAllMappings(uint64_t, TaskId, const std::vector<Mapping>&) override { ++mapping_reads; }
  void OnWait(const Wait&) override {}
  void OnLoss(LossKind, uint64_t) override {}
  void OnGap(const GapRecord& gap) override { gaps.push_back(gap.cause); }
  void OnTopicalNote(const NoteRecord& note) override { notes.push_back(note.text); }
  uint32_t NewMetricId() override { return 1; }

  SampleOutcome OnStackSample(const StackSample& sample) override {
    weights.push_back(sample.weight);
    return SampleOutcome::Recorded(stack_end);
  }

  StackEnd stack_end = StackEnd::kComplete;  // Of every sample.
  std::vector<uint64_t> weights;
  std::vector<uint32_t> forked_tids;
  std::vector<uint32_t> ended_tids;
  std::vector<GapCause> gaps;
  std::vector<std::string> notes;
  int mapping_reads = 0;
};

}  // namespace xprof
