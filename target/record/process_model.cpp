#include "target/record/process_model.h"

#include <utility>

#include "target/record/mapping_paths.h"

namespace xprof {

CodeRegion ProcessModel::RegionFor(uint64_t time_ns, uint32_t pid, const Mapping& mapping,
                                   const MappedImage& source) {
  NoteJitHint(pid, mapping);
  return images_.AddMapping(time_ns, pid, mapping, source);
}

void ProcessModel::NoteJitHint(uint32_t pid, const Mapping& mapping) {
  if (!IsAnonymousPath(mapping.path)) {
    // A runtime maps its dump as code for this very purpose.
    if (IsJitDump(mapping.path)) jit_hints_.push_back({pid, mapping.path});
    return;
  }

  const bool is_from_kernel = IsVdsoPath(mapping.path) || mapping.path == kVsyscallPath;
  const bool repeats_last_hint =
      !jit_hints_.empty() && jit_hints_.back().pid == pid && jit_hints_.back().dump_path.empty();
  if (!is_from_kernel && !repeats_last_hint) jit_hints_.push_back({pid, /*dump_path=*/""});
}

std::vector<JitHint> ProcessModel::TakeJitHints() { return std::exchange(jit_hints_, {}); }

void ProcessModel::QueueGeneratedCode(uint64_t time_ns, uint32_t pid, const CodeRegion& region) {
  generated_code_.push_back({time_ns, pid, region});
}

void ProcessModel::MapGeneratedCode(uint64_t until_ns) {
  while (!generated_code_.empty() && generated_code_.front().time_ns <= until_ns) {
    const QueuedCode& queued = generated_code_.front();
    const TaskId leader{queued.pid, queued.pid};
    tasks_.Get(queued.time_ns, leader)->process->EditCode().space.MapGenerated(queued.region);
    generated_code_.pop_front();
  }
}

void ProcessModel::Exit(uint64_t time_ns, TaskId task) {
  tasks_.Exit(time_ns, task);
  ++exits_since_sweep_;
}

bool ProcessModel::IsSweepDue() const {
  // A small job is swept at each exit, so that its disk is free at once. A large one pays no more per exit.
  constexpr size_t kSweptPerExit = 256;
  return exits_since_sweep_ * kSweptPerExit >= tasks_.thread_count() + images_.retirable_count();
}

Released ProcessModel::SweepImages(const std::vector<const ProcessCode*>& in_use) {
  exits_since_sweep_ = 0;
  images_.StartSweep();
  for (const Process* process : tasks_.RunningProcesses()) MarkMapped(*process->code);
  for (const ProcessCode* code : in_use) MarkMapped(*code);
  return images_.EndSweep();
}

void ProcessModel::MarkMapped(const ProcessCode& code) {
  for (const CodeRegion& region : code.space.mappings()) images_.MarkMapped(region.image);
  for (const RecognizedRegion& known : code.recognized.regions()) images_.MarkMapped(known.region.image);
}

void ProcessModel::CountSample(uint32_t image) {
  ++sample_count_;
  images_.CountSample(image);
}

}  // namespace xprof
