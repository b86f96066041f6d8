// The recorder's side of what drivers report.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/record/native_stack_source.h"
#include "target/record/recorder_context.h"
#include "target/record/sample_sink.h"

namespace xprof {

class DriverInput final : public SampleSink {
 public:
  explicit DriverInput(RecorderContext& context) : context_(context) {}

  // Before the first sample.
  void AddStackSource(const StackSource& source) { stack_sources_.push_back(&source); }

  void OnFork(uint64_t time_ns, TaskId parent, TaskId child) override;
  void OnExec(uint64_t time_ns, uint32_t pid, const std::string& name, bool is_certain) override;
  void OnRename(uint64_t time_ns, TaskId task, const std::string& name) override;
  void OnExit(uint64_t time_ns, TaskId task) override;
  void OnMapping(uint64_t time_ns, TaskId task, const Mapping& mapping) override;
  void OnAllMappings(uint64_t time_ns, TaskId task, const std::vector<Mapping>& mappings) override;

  SampleOutcome OnStackSample(const StackSample& sample) override;
  void OnWait(const Wait& wait) override;
  void OnLoss(LossKind kind, uint64_t count) override;
  void OnGap(const GapRecord& gap) override;
  void OnTopicalNote(const NoteRecord& note) override;
  uint32_t NewMetricId() override { return context_.metric_ids.Next(); }

 private:
  RecorderContext& context_;
  const NativeStackSource native_stacks_{};
  std::vector<const StackSource*> stack_sources_{&native_stacks_};
};

}  // namespace xprof
