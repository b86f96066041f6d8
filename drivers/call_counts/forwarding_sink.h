// A sink that passes everything on to another, for one that wants to look at some of it on the way.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/record/sample_sink.h"

namespace xprof {

class ForwardingSink : public SampleSink {
 public:
  explicit ForwardingSink(SampleSink& next) : next_(next) {}

  void OnFork(uint64_t time_ns, TaskId parent, TaskId child) override {
    next_.OnFork(time_ns, parent, child);
  }
  void OnExec(uint64_t time_ns, uint32_t pid, const std::string& name, bool is_certain) override {
    next_.OnExec(time_ns, pid, name, is_certain);
  }
  void OnRename(uint64_t time_ns, TaskId task, const std::string& name) override {
    next_.OnRename(time_ns, task, name);
  }
  void OnExit(uint64_t time_ns, TaskId task) override { next_.OnExit(time_ns, task); }
  void OnMapping(uint64_t time_ns, TaskId task, const Mapping& mapping) override {
    next_.OnMapping(time_ns, task, mapping);
  }
  void OnAllMappings(uint64_t time_ns, TaskId task, const std::vector<Mapping>& mappings) override {
    next_.OnAllMappings(time_ns, task, mappings);
  }

  SampleOutcome OnStackSample(const StackSample& sample) override { return next_.OnStackSample(sample); }
  void OnWait(const Wait& wait) override { next_.OnWait(wait); }
  void OnLoss(LossKind kind, uint64_t count) override { next_.OnLoss(kind, count); }
  void OnGap(const GapRecord& gap) override { next_.OnGap(gap); }
  void OnTopicalNote(const NoteRecord& note) override { next_.OnTopicalNote(note); }
  uint32_t NewMetricId() override { return next_.NewMetricId(); }

 private:
  SampleSink& next_;
};

}  // namespace xprof
