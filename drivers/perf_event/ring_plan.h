// Sizes the rings and the copies of stacks, and chooses the intervals, to fit a machine and a user's limits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace xprof {

// The defaults are the kernel's.
struct MachineLimits {
  size_t cpu_count = 1;
  size_t page_bytes = 4096;
  uint64_t lockable_bytes = 0;  // For rings, over all CPUs.
  uint64_t descriptor_limit = 1024;
  uint64_t max_sample_rate = 100000;  // In samples a second. Beyond it the kernel throttles an event.
  uint64_t timer_resolution_ns = 1;
};

MachineLimits ReadMachineLimits();

// Who changes the groups on the counters, if they do not all fit.
enum class TurnTaking : uint8_t {
  kByKernel,
  kBySwitching,  // The agent enables one turn's groups at a time.
  kByReopening,  // Only those are open. New events reach no task that has inherited the old, so this is for
                 // CPUs.
};

// Each CPU has two rings: one for samples, and one for the records of tasks and mappings.
struct RingPlan {
  size_t sample_ring_bytes = 0;
  size_t task_ring_bytes = 0;
  uint32_t stack_copy_bytes = 0;  // How much of the user stack the kernel copies into a sample.
  uint64_t interval_ns = 0;
  uint64_t fast_interval_ns = 0;  // For the start of the run. Zero when there is no fast phase.
  uint64_t timer_resolution_ns = 1;

  // These two save descriptors; see descriptor_plan.h.
  bool closes_task_events =
      false;  // Their rings keep them alive. The clock is then opened even if not sampled.
  TurnTaking turn_taking = TurnTaking::kByKernel;
};

// `wanted_interval_ns` is zero for the default. The smallest rings are planned even if they do not fit.
RingPlan PlanRings(const MachineLimits& limits, uint64_t wanted_interval_ns);

uint64_t LockedBytes(const RingPlan& plan, const MachineLimits& limits);

// How long the rings may go unread, when no thread or mapping has come or gone for `quiet_ns`.
uint64_t DrainGapNs(uint64_t quiet_ns);

}  // namespace xprof
