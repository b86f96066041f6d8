#include "drivers/perf_event/ring_plan.h"

#include <sys/resource.h>

#include <algorithm>

#include "drivers/perf_event/perf_event.h"
#include "target/system/proc_files.h"
#include "target/system/ranks.h"

namespace xprof {
namespace {

constexpr size_t kLargestRing = size_t{4} << 20;
constexpr size_t kSmallestRing = size_t{16} << 10;
constexpr size_t kLargestTaskRing = size_t{256} << 10;
// Root may lock any amount, but should not take more of a card's memory than this.
constexpr uint64_t kMostLockedBytes = uint64_t{192} << 20;
// For the binaries that the agent keeps open, and its pipes.
constexpr uint64_t kSpareDescriptors = 256;
// One agent unwinds for all CPUs, so the interval grows by 1 ms for each this many.
constexpr size_t kCpusPerMillisecond = 32;
constexpr uint64_t kShortestFastIntervalNs = 100 * kMicrosecond;

}  // namespace

MachineLimits ReadMachineLimits() {
  MachineLimits limits;
  limits.cpu_count = OnlineCpus().size();
  limits.page_bytes = PageBytes();
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0) limits.descriptor_limit = limit.rlim_cur;
  // The kernel grants so much per CPU, and charges the rest to the locked-memory limit.
  const auto per_cpu = static_cast<uint64_t>(ReadNumber("/proc/sys/kernel/perf_event_mlock_kb", 516)) << 10;
  getrlimit(RLIMIT_MEMLOCK, &limit);
  const uint64_t own =
      geteuid() == 0 ? kMostLockedBytes : std::min<uint64_t>(limit.rlim_cur, kMostLockedBytes);
  // The ranks on this host share the first, and the host's memory.
  const uint64_t ranks = std::max<uint32_t>(OwnRank().local_count, 1);
  limits.lockable_bytes = per_cpu * limits.cpu_count / ranks +
                          std::min(own, std::max<uint64_t>(kMostLockedBytes / ranks, 8 << 20));
  const long rate = ReadNumber("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
  limits.max_sample_rate = static_cast<uint64_t>(std::max(rate, 1L));
  return limits;
}

RingPlan PlanRings(const MachineLimits& limits, uint64_t wanted_interval_ns) {
  RingPlan plan;
  const uint64_t budget = std::min(limits.lockable_bytes, kMostLockedBytes);
  for (size_t bytes = kLargestRing;; bytes /= 2) {
    plan.sample_ring_bytes = bytes;
    plan.task_ring_bytes = std::max(limits.page_bytes, std::min(bytes / 4, kLargestTaskRing));
    if (LockedBytes(plan, limits) <= budget || bytes <= std::max(kSmallestRing, limits.page_bytes)) break;
  }
  // A sample takes the whole copy size in the ring, however shallow its stack. Leave room for 16.
  plan.stack_copy_bytes =
      static_cast<uint32_t>(std::min<size_t>(32 << 10, std::max<size_t>(plan.sample_ring_bytes / 16, 2048)));

  // Past its rate limit the kernel throttles, so defaults stay at half of that.
  const uint64_t shortest_ns = 2 * kSecond / limits.max_sample_rate;
  const uint64_t by_cpus_ns =
      (limits.cpu_count + kCpusPerMillisecond - 1) / kCpusPerMillisecond * kMillisecond;
  plan.interval_ns = wanted_interval_ns != 0 ? wanted_interval_ns : std::max(by_cpus_ns, shortest_ns);
  // Small rings would overflow at the full fast rate before the agent woke.
  const uint64_t by_ring_ns = 4 * kMillisecond * plan.stack_copy_bytes / plan.sample_ring_bytes;
  plan.fast_interval_ns = std::max({kShortestFastIntervalNs, shortest_ns, by_ring_ns, by_cpus_ns / 10});
  const bool has_descriptors = DescriptorCount(plan, limits) + kSpareDescriptors <= limits.descriptor_limit;
  if (!has_descriptors || 2 * plan.fast_interval_ns > plan.interval_ns) plan.fast_interval_ns = 0;
  return plan;
}

uint64_t LockedBytes(const RingPlan& plan, const MachineLimits& limits) {
  return limits.cpu_count * (plan.sample_ring_bytes + plan.task_ring_bytes + 2 * limits.page_bytes);
}

uint64_t DescriptorCount(const RingPlan& plan, const MachineLimits& limits) {
  return limits.cpu_count * (plan.fast_interval_ns != 0 ? 3 : 2);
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
