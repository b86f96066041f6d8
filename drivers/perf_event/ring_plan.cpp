#include "drivers/perf_event/ring_plan.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "drivers/perf_event/clock_events.h"
#include "drivers/perf_event/perf_ring.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"
#include "target/system/ranks.h"

namespace xprof {
namespace {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;

// Root may lock any amount, but should not take more of a card's memory than this.
constexpr uint64_t kMostLockedBytes = 192 * kMiB;

// The kernel grants each user so much for each CPU, and charges the rest to the process's RLIMIT_MEMLOCK.
uint64_t ReadLockableBytes(size_t cpu_count) {
  constexpr long kKernelsDefaultKib = 516;
  constexpr uint64_t kLeastBytesOfRank = 8 * kMiB;

  const long per_cpu_kib = ReadNumber("/proc/sys/kernel/perf_event_mlock_kb", kKernelsDefaultKib);
  const uint64_t granted_bytes = static_cast<uint64_t>(per_cpu_kib) * kKiB * cpu_count;
  rlimit memlock{};
  getrlimit(RLIMIT_MEMLOCK, &memlock);
  const bool is_root = geteuid() == 0;
  const uint64_t own_bytes = is_root ? kMostLockedBytes : memlock.rlim_cur;

  // The MPI ranks on this host share the user's grant, and the host's memory.
  const uint64_t rank_count = std::max<uint32_t>(OwnRank().local_count, 1);
  const uint64_t share_of_memory = std::max(kMostLockedBytes / rank_count, kLeastBytesOfRank);
  return granted_bytes / rank_count + std::min(own_bytes, share_of_memory);
}

// Halves the rings until they fit.
void SizeRings(const MachineLimits& limits, RingPlan& plan) {
  constexpr size_t kLargestSampleRing = 4 * kMiB;
  constexpr size_t kSmallestSampleRing = 16 * kKiB;
  constexpr size_t kLargestTaskRing = 256 * kKiB;
  constexpr size_t kSampleRingInTaskRings = 4;

  const uint64_t budget_bytes = std::min(limits.lockable_bytes, kMostLockedBytes);
  plan.sample_ring_bytes = kLargestSampleRing;
  for (;;) {
    const size_t task_ring_bytes =
        std::min(plan.sample_ring_bytes / kSampleRingInTaskRings, kLargestTaskRing);
    plan.task_ring_bytes = std::max(task_ring_bytes, limits.page_bytes);

    const bool is_smallest = plan.sample_ring_bytes <= std::max(kSmallestSampleRing, limits.page_bytes);
    if (is_smallest || LockedBytes(plan, limits) <= budget_bytes) return;
    plan.sample_ring_bytes /= 2;
  }
}

// A sample takes the whole size of the copy in the ring, however shallow its stack is.
uint32_t StackCopyBytesFor(size_t sample_ring_bytes) {
  constexpr size_t kSamplesInRing = 16;
  constexpr size_t kSmallestCopy = 2 * kKiB;
  constexpr size_t kLargestCopy = 32 * kKiB;  // A whole record must stay under 64 KiB.
  return static_cast<uint32_t>(
      std::min(std::max(sample_ring_bytes / kSamplesInRing, kSmallestCopy), kLargestCopy));
}

// The defaults stay at half of the rate at which the kernel throttles.
uint64_t ShortestDefaultIntervalNs(const MachineLimits& limits) {
  return 2 * kSecond / limits.max_sample_rate;
}

// One agent unwinds for all CPUs, so the interval grows with their number.
uint64_t IntervalForCpusNs(const MachineLimits& limits) {
  constexpr size_t kCpusPerMillisecond = 32;
  return (limits.cpu_count + kCpusPerMillisecond - 1) / kCpusPerMillisecond * kMillisecond;
}

uint64_t FastIntervalNs(const MachineLimits& limits, const RingPlan& plan) {
  constexpr uint64_t kMostSpeedUp = 10;
  constexpr uint64_t kShortestFastIntervalNs = 100 * kMicrosecond;
  // A ring must take so long to fill, or it would overflow before the agent woke.
  constexpr uint64_t kLeastFillTimeNs = 4 * kMillisecond;

  const uint64_t for_ring_ns = kLeastFillTimeNs * plan.stack_copy_bytes / plan.sample_ring_bytes;
  return std::max({kShortestFastIntervalNs, ShortestDefaultIntervalNs(limits), for_ring_ns,
                   IntervalForCpusNs(limits) / kMostSpeedUp, limits.timer_resolution_ns});
}

}  // namespace

MachineLimits ReadMachineLimits() {
  MachineLimits limits;
  limits.cpu_count = OnlineCpus().size();
  limits.page_bytes = PageBytes();
  limits.lockable_bytes = ReadLockableBytes(limits.cpu_count);
  limits.timer_resolution_ns = ReadTimerResolutionNs();

  rlimit descriptors{};
  if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) limits.descriptor_limit = descriptors.rlim_cur;

  const long rate = ReadNumber("/proc/sys/kernel/perf_event_max_sample_rate",
                               /*fallback=*/static_cast<long>(limits.max_sample_rate));
  limits.max_sample_rate = static_cast<uint64_t>(std::max(rate, 1L));
  return limits;
}

RingPlan PlanRings(const MachineLimits& limits, uint64_t wanted_interval_ns) {
  RingPlan plan;
  SizeRings(limits, plan);
  plan.stack_copy_bytes = StackCopyBytesFor(plan.sample_ring_bytes);

  const uint64_t default_interval_ns = std::max(IntervalForCpusNs(limits), ShortestDefaultIntervalNs(limits));
  plan.interval_ns = wanted_interval_ns != 0 ? wanted_interval_ns : default_interval_ns;
  plan.interval_ns = std::max(plan.interval_ns, limits.timer_resolution_ns);
  plan.timer_resolution_ns = limits.timer_resolution_ns;

  plan.fast_interval_ns = FastIntervalNs(limits, plan);
  const bool at_least_doubles_rate = 2 * plan.fast_interval_ns <= plan.interval_ns;
  if (!at_least_doubles_rate) plan.fast_interval_ns = 0;
  return plan;
}

uint64_t LockedBytes(const RingPlan& plan, const MachineLimits& limits) {
  const uint64_t control_bytes = 2 * limits.page_bytes;  // Each ring has a page before it.
  return limits.cpu_count * (plan.sample_ring_bytes + plan.task_ring_bytes + control_bytes);
}

// A thread's deep stacks are cut until one of them has been read, but waking up is most of the agent's cost.
// So the gap grows with the age of the youngest thread, and what is cut stays near 3 % of its life.
uint64_t DrainGapNs(uint64_t quiet_ns) {
  constexpr uint64_t kShortestGapNs = 8 * kMillisecond;
  constexpr uint64_t kLongestGapNs = 50 * kMillisecond;
  constexpr uint64_t kAgeInGaps = 32;
  return std::min(std::max(quiet_ns / kAgeInGaps, kShortestGapNs), kLongestGapNs);
}

}  // namespace xprof
