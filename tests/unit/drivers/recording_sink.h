// A sink that keeps what the parts of the perf driver tell it.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "target/record/sample_sink.h"

namespace xprof {

class RecordingSink final : public SampleSink {
 public:
  void OnFork(uint64_t /*time_ns*/, TaskId parent, TaskId child) override {
    task_changes.push_back("fork " + TextOf(parent) + " " + TextOf(child));
  }
  void OnExec(uint64_t /*time_ns*/, uint32_t pid, const std::string& name, bool is_certain) override {
    task_changes.push_back((is_certain ? "exec " : "exec? ") + std::to_string(pid) + " " + name);
  }
  void OnRename(uint64_t /*time_ns*/, TaskId task, const std::string& name) override {
    task_changes.push_back("rename " + TextOf(task) + " " + name);
  }
  void OnExit(uint64_t /*time_ns*/, TaskId task) override { task_changes.push_back("exit " + TextOf(task)); }
  void OnMapping(uint64_t /*time_ns*/, TaskId task, const Mapping& mapping) override {
    task_changes.push_back("map " + TextOf(task) + " " + mapping.path);
  }
  void OnAllMappings(uint64_t /*time_ns*/, TaskId task, const std::vector<Mapping>& /*mappings*/) override {
    task_changes.push_back("all mappings " + TextOf(task));
  }

  SampleOutcome OnStackSample(const StackSample& sample) override {
    samples.push_back(sample);
    return SampleOutcome::Recorded(StackEnd::kComplete);
  }
  void OnWait(const Wait& wait) override {
    waits.push_back(wait);
    spans.emplace_back(wait.start_ns, wait.end_ns);
    wait_pcs.push_back(wait.stack.registers != nullptr ? wait.stack.registers->pc : 0);
  }
  void OnLoss(LossKind kind, uint64_t count) override { losses[kind] += count; }
  void OnGap(const GapRecord& gap) override { gaps.push_back(gap); }
  void OnTopicalNote(const NoteRecord& note) override { notes.push_back(note); }
  uint32_t NewMetricId() override { return metric_ids.Next(); }

  std::vector<std::string> task_changes;
  // The pointers in the stacks of these two are no longer valid.
  std::vector<StackSample> samples;
  std::vector<Wait> waits;
  std::vector<std::pair<uint64_t, uint64_t>> spans;  // The start and the end of each wait.
  std::vector<uint64_t> wait_pcs;                    // Zero for a wait without registers.
  std::map<LossKind, uint64_t> losses;
  std::vector<GapRecord> gaps;
  std::vector<NoteRecord> notes;
  MetricIds metric_ids;

 private:
  static std::string TextOf(TaskId task) { return std::to_string(task.pid) + "/" + std::to_string(task.tid); }
};

}  // namespace xprof
