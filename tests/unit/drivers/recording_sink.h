// A sink that keeps what the drivers' parts tell it.
#pragma once

#include <string>
#include <vector>

#include "target/record/sample_sink.h"

namespace xprof {

class RecordingSink final : public SampleSink {
 public:
  void OnFork(uint64_t, TaskId, TaskId) override {}
  void OnExec(uint64_t, uint32_t, const std::string&, bool) override {}
  void OnRename(uint64_t, TaskId, const std::string&) override {}
  void OnExit(uint64_t, TaskId) override {}
  void OnMapping(uint64_t, TaskId, const Mapping&) override {}
  void OnAllMappings(uint64_t, TaskId, const std::vector<Mapping>&) override {}
  void OnLoss(LossKind, uint64_t) override {}
  void OnGap(const GapRecord& gap) override { gaps.push_back(gap); }
  void OnNote(Severity severity, const std::string& text) override { notes.push_back({severity, text}); }
  StackEnd OnSample(const RawSample& sample) override {
    spans.emplace_back(sample.time_ns - sample.weight, sample.time_ns);
    return StackEnd::kComplete;
  }

  std::vector<std::pair<uint64_t, uint64_t>> spans;  // From a sample's weight before its time, to its time.
  std::vector<GapRecord> gaps;
  std::vector<NoteRecord> notes;
};

}  // namespace xprof
