#include "target/record/driver_input.h"

#include "target/base/posix.h"
#include "target/record/mapping_changes.h"
#include "target/record/mapping_paths.h"
#include "target/record/pending_stack.h"

namespace xprof {
namespace {

// After unwinding.
bool PassesDepthFilter(const StackSample& sample) {
  if (sample.depth_filter == DepthFilter::kAny) return true;
  const bool wants_deep = sample.depth_filter == DepthFilter::kOnlyDeep;
  return sample.IsDeep() == wants_deep;
}

// Finer times would be most of a stream's size.
uint64_t RoundUpToMicrosecond(uint64_t time_ns) {
  return (time_ns + kMicrosecond - 1) / kMicrosecond * kMicrosecond;
}

Mapping MappingOfPage(const VsyscallPage& page) {
  Mapping mapping;
  mapping.start = page.address;
  mapping.end = page.address + page.size_bytes;
  mapping.path = kVsyscallPath;
  return mapping;
}

}  // namespace

void DriverInput::OnFork(uint64_t time_ns, TaskId parent, TaskId child) {
  const LockedState state = context_.state.Lock();
  state->model.MapGeneratedCode(time_ns);
  state->model.tasks().Fork(time_ns, parent, child);
}

void DriverInput::OnExec(uint64_t time_ns, uint32_t pid, const std::string& name, bool is_certain) {
  const LockedState state = context_.state.Lock();
  state->model.MapGeneratedCode(time_ns);
  state->model.tasks().Exec(time_ns, pid, name, is_certain);
}

void DriverInput::OnRename(uint64_t time_ns, TaskId task, const std::string& name) {
  context_.state.Lock()->model.tasks().Rename(time_ns, task, name);
}

void DriverInput::OnExit(uint64_t time_ns, TaskId task) {
  {
    const LockedState state = context_.state.Lock();
    state->model.Exit(time_ns, task);
    if (!state->model.IsSweepDue()) return;
  }
  SweepImages(context_);
}

void DriverInput::OnMapping(uint64_t time_ns, TaskId task, const Mapping& mapping) {
  ApplyMapping(context_, time_ns, task, mapping);

  // No record tells of the vsyscall page. A program has it from its start, as it has the vDSO.
  if (IsVdsoPath(mapping.path) && context_.files.Vsyscalls()) {
    ApplyMapping(context_, time_ns, task, MappingOfPage(context_.target.arch->vsyscall_page));
  }
}

void DriverInput::OnAllMappings(uint64_t time_ns, TaskId task, const std::vector<Mapping>& mappings) {
  ApplyAllMappings(context_, time_ns, task, mappings);
}

SampleOutcome DriverInput::OnStackSample(const StackSample& sample) {
  PendingStack pending(context_, sample.time_ns, sample.task, sample.stack);
  {
    const LockedState state = context_.state.Lock();
    if (state->encoder.pauses().Contain(sample.time_ns)) {
      // The rings report the same time as the stops for deep stacks do, and it must count only once.
      const bool is_second_source = sample.depth_filter == DepthFilter::kOnlyDeep;
      if (!is_second_source) state->encoder.CountPausedWeight(sample.metric, sample.weight);
      return SampleOutcome::Dropped();
    }
    if (!state->gate.AdmitSample(sample)) return SampleOutcome::Dropped();
    if (!pending.Begin(state)) return SampleOutcome::Dropped();
  }

  pending.Collect(stack_sources_);
  if (!PassesDepthFilter(sample)) return SampleOutcome::Dropped();

  LockedState state = context_.state.Lock();
  const PendingStack::Interned interned = pending.Intern(state);
  SampleRecord record;
  record.stack = interned.stack;
  record.thread = interned.thread;
  record.end = interned.end;
  record.cpu = sample.cpu;
  record.metric = sample.metric;
  record.weight = sample.weight;
  state->encoder.Write(RoundUpToMicrosecond(sample.time_ns), record);
  pending.End(state);
  return SampleOutcome::Recorded(interned.end);
}

void DriverInput::OnWait(const Wait& wait) {
  PendingStack pending(context_, wait.end_ns, wait.task, wait.stack);
  // A wait stays one slice, so that it counts once. It starts at its first moment outside a pause.
  SliceRecord record;
  uint64_t start_ns = 0;
  {
    const LockedState state = context_.state.Lock();
    if (!state->gate.AdmitsTask(wait.end_ns, wait.task)) return;
    const Pauses& pauses = state->encoder.pauses();
    const uint64_t paused_ns = pauses.Overlap(wait.start_ns, wait.end_ns);
    if (paused_ns != 0) state->encoder.CountPausedWeight(wait.metric, paused_ns);
    start_ns = pauses.NextUnpaused(wait.start_ns);
    record.length_ns = wait.end_ns - wait.start_ns - paused_ns;
    if (record.length_ns == 0 || !pending.Begin(state)) return;
  }

  if (wait.stand_in != nullptr) {
    pending.CollectStandIn(wait.stand_in);
  } else {
    pending.Collect(stack_sources_);
  }

  LockedState state = context_.state.Lock();
  const PendingStack::Interned interned = pending.Intern(state);
  record.stack = interned.stack;
  record.thread = interned.thread;
  record.end = interned.end;
  record.cpu = wait.cpu;
  record.metric = wait.metric;
  state->encoder.Write(start_ns, record);
  pending.End(state);
}

void DriverInput::OnLoss(LossKind kind, uint64_t count) {
  context_.state.Lock()->encoder.CountLoss(kind, count);
}

void DriverInput::OnGap(const GapRecord& gap) { context_.state.Lock()->encoder.AddGap(gap); }

void DriverInput::OnTopicalNote(const NoteRecord& note) { context_.state.Lock()->encoder.AddNote(note); }

}  // namespace xprof
