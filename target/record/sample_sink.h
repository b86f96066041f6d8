// All that a driver tells the recorder.
#pragma once

#include <cstdint>

#include "target/format/records.h"
#include "target/record/note_sink.h"
#include "target/record/stack_sample.h"
#include "target/record/task_sink.h"
#include "target/unwind/machine.h"

namespace xprof {

// BEGIN OLD. Going away: use StackSample or Wait.
struct RawSample {
  uint64_t time_ns = 0;
  TaskId task;
  uint32_t cpu = 0;
  uint32_t metric = kCpuTimeMetric;
  uint64_t weight = 0;
  std::vector<uint64_t> kernel_chain;
  const Registers* registers = nullptr;
  StackMemory* memory = nullptr;
  std::vector<uint64_t> user_chain;
  StackEnd chain_end = StackEnd::kKernelOnly;
  bool memory_was_cut = false;
  bool is_capped = false;
  bool is_wait = false;
  uint32_t count_metric = 0;
  const char* stand_in = nullptr;
  enum class Keep : uint8_t { kAlways, kIfShallow, kIfDeep };
  Keep keep = Keep::kAlways;
  uint64_t shallow_bytes = 0;
  bool IsDeep() const {
    return memory->WasAskedOutside(registers->values[RolesOf(kNativeArchitecture).sp], shallow_bytes);
  }
};
// END OLD

// Samples and waits may come from any number of threads at once, and each is unwound on its caller's thread.
//
// They need not be in time order, and the stream keeps the order in which they were finished. But a stack is
// read against the tasks and mappings that the TaskSink knows at the time of the call. So a driver must first
// report those that preceded the sample, and should not yet have reported later ones. A wait comes at its
// end.
class SampleSink : public TaskSink, public NoteSink {
 public:
  virtual SampleOutcome OnStackSample(const StackSample& sample);
  virtual void OnWait(const Wait& wait);

  // `count` is what has been lost since the last such call.
  virtual void OnLoss(LossKind kind, uint64_t count) = 0;
  virtual void OnGap(const GapRecord& gap) = 0;

  // For a metric that the driver adds to those of the request. The driver's description declares it.
  virtual uint32_t NewMetricId() { return 0; }

  // Going away. A sink overrides either this, or OnStackSample and OnWait.
  virtual StackEnd OnSample(const RawSample& sample);
};

}  // namespace xprof
