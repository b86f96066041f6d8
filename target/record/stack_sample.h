// Samples and waits as drivers capture them, before their stacks are unwound.
#pragma once

#include <cstdint>
#include <vector>

#include "target/arch/arch.h"
#include "target/arch/registers.h"
#include "target/format/records.h"
#include "target/system/task_id.h"
#include "target/unwind/stack_memory.h"

namespace xprof {

// What a driver has of a thread's stack. Its pointers need to last only until the sink returns.
struct CapturedStack {
  std::vector<uint64_t> kernel_chain;  // Run-time addresses, innermost first.

  // The user part is either registers with memory to unwind...
  const Registers* registers = nullptr;
  StackMemory* memory = nullptr;
  // What to call a stack that needs more than `memory` holds: kCapped if the user has limited the memory, and
  // kCutByPressure if the driver has shortened it to keep up.
  StackEnd end_beyond_memory = StackEnd::kCopyExhausted;
  // If the thread was in a system call, then the stack pointer and the memory are of an earlier moment.
  bool may_have_stale_sp = false;

  // ... or, without registers, a ready chain and the reason that it ends.
  std::vector<uint64_t> user_chain;
  StackEnd chain_end = StackEnd::kKernelOnly;
};

// A thread with deep stacks is sampled twice: through the rings, and by stopping it. Each source keeps only
// its own kind of stack, so that no time counts twice.
enum class DepthFilter : uint8_t {
  kAny,
  kOnlyShallow,  // Stacks that fit into `shallow_bytes`.
  kOnlyDeep,     // All others.
};

// A weight on the stack that a thread had at one instant.
struct StackSample {
  uint64_t time_ns = 0;
  TaskId task;
  uint32_t cpu = 0;
  uint32_t metric = kCpuTimeMetric;
  uint64_t weight = 0;
  CapturedStack stack;
  DepthFilter depth_filter = DepthFilter::kAny;  // Any other takes a stack with registers.
  uint64_t shallow_bytes = 0;

  // Whether unwinding has asked for more than `shallow_bytes` of the stack. Ask after the sink has returned.
  bool IsDeep() const {
    const uint64_t sp = stack.registers->values[NativeArch().roles.sp];
    return stack.memory->WasAskedOutside(sp, shallow_bytes);
  }
};

// A stretch of time in which a thread was blocked or preempted.
struct Wait {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  TaskId task;
  uint32_t cpu = 0;
  uint32_t metric = 0;  // Which its length counts for.
  CapturedStack stack;
  const char* stand_in = nullptr;  // If the stack is not known: the name of the one frame to show instead.
};

// What has become of a sample.
class SampleOutcome {
 public:
  static SampleOutcome Recorded(StackEnd end) { return SampleOutcome(/*is_recorded=*/true, end); }
  // It was taken in a pause, the user excluded it, its depth filter refused it, or the link is too far
  // behind.
  static SampleOutcome Dropped() { return SampleOutcome(/*is_recorded=*/false, StackEnd::kNotCollected); }

  bool is_recorded() const { return is_recorded_; }
  // Whether it was recorded, and its stack ends for that reason.
  bool EndsWith(StackEnd end) const { return is_recorded_ && end_ == end; }

 private:
  SampleOutcome(bool is_recorded, StackEnd end) : is_recorded_(is_recorded), end_(end) {}

  bool is_recorded_;
  StackEnd end_;
};

}  // namespace xprof
