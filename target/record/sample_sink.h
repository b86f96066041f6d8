// What a driver tells the recorder. Calls may come from any thread. They arrive in time order, except that
// the samples of stopped threads run ahead of the rings.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/format/records.h"
#include "target/system/mapping.h"
#include "target/system/task_id.h"
#include "target/unwind/machine.h"

namespace xprof {

struct RawSample {
  uint64_t time_ns = 0;
  TaskId task;
  uint32_t cpu = 0;
  uint32_t metric = kCpuTimeMetric;
  uint64_t weight = 0;
  std::vector<uint64_t> kernel_chain;  // Innermost first.
  // The user part is registers with memory to unwind, or else a ready chain and the reason that it ends.
  const Registers* registers = nullptr;
  StackMemory* memory = nullptr;
  std::vector<uint64_t> user_chain;
  StackEnd chain_end = StackEnd::kKernelOnly;
  bool memory_was_cut = false;  // By the driver, to keep up.
  bool is_capped = false;       // The user has limited the memory.

  // A wait has its end as its time and its length as its weight, and may be counted in a second metric.
  bool is_wait = false;
  uint32_t count_metric = 0;
  const char* stand_in = nullptr;  // Names the one frame of a sample that has no stack.

  // For a thread that has two sources of samples.
  enum class Keep : uint8_t { kAlways, kIfShallow, kIfDeep };
  Keep keep = Keep::kAlways;
  uint64_t shallow_bytes = 0;
  // After unwinding.
  bool IsDeep() const {
    return memory->WasAskedOutside(registers->values[RolesOf(kNativeArchitecture).sp], shallow_bytes);
  }
};

class SampleSink {
 public:
  virtual ~SampleSink() = default;
  virtual void OnFork(uint64_t time_ns, TaskId parent, TaskId child) = 0;
  // Kernels before 3.16 do not tell an exec from a rename, and then the old mappings have to stay.
  virtual void OnExec(uint64_t time_ns, uint32_t pid, const std::string& name, bool is_certain) = 0;
  virtual void OnRename(uint64_t time_ns, TaskId task, const std::string& name) = 0;
  virtual void OnExit(uint64_t time_ns, TaskId task) = 0;
  virtual void OnMapping(uint64_t time_ns, TaskId task, const Mapping& mapping) = 0;
  virtual void OnAllMappings(uint64_t time_ns, TaskId task, const std::vector<Mapping>& mappings) = 0;
  virtual StackEnd OnSample(const RawSample& sample) = 0;
  virtual void OnLoss(LossKind kind, uint64_t count) = 0;
  virtual void OnGap(const GapRecord& gap) = 0;
  virtual void OnNote(Severity severity, const std::string& text) = 0;
  // For a note that does not bear on every report.
  virtual void OnTopicalNote(const NoteRecord& note) { OnNote(note.severity, note.text); }
};

}  // namespace xprof
