#include "drivers/perf_event/descriptor_plan.h"

#include <algorithm>
#include <string>

#include "drivers/perf_event/turns.h"

namespace xprof {

uint64_t DescriptorsForEvents(uint64_t descriptor_limit) {
  // See KeeperLimits.
  const uint64_t for_binaries = std::min<uint64_t>(descriptor_limit / 8, 256);
  const uint64_t for_agent = std::min<uint64_t>(descriptor_limit / 16, 64);
  return descriptor_limit - for_binaries - for_agent;
}

uint64_t DescriptorCount(const SamplingRequest& request, const RingPlan& plan, const MachineLimits& limits) {
  uint64_t per_cpu = 0;
  if (!plan.closes_task_events) ++per_cpu;
  if (request.samples_clock || plan.closes_task_events) ++per_cpu;
  if (request.samples_clock && plan.fast_interval_ns != 0) ++per_cpu;
  if (request.measures_waits) ++per_cpu;
  for (const EventGroup& group : request.groups) per_cpu += group.events.size();

  if (plan.turn_taking == TurnTaking::kByReopening) {
    const Turns turns = TurnsOf(request.groups);
    per_cpu -= turns.EventCountOfAll() - turns.EventCountOfLargest();
  }
  return per_cpu * limits.cpu_count;
}

void SaveDescriptors(const SamplingRequest& request, const MachineLimits& limits, RingPlan& plan) {
  using Reach = SamplingRequest::Reach;
  const auto fits = [&] { return !CheckDescriptors(request, plan, limits).failed(); };

  if (!fits()) plan.fast_interval_ns = 0;
  // The events of a process's other threads are connected to the rings through those descriptors.
  if (!fits() && request.reach != Reach::kRunningProcess) plan.closes_task_events = true;
  if (!fits() && request.reach == Reach::kSystem) plan.turn_taking = TurnTaking::kByReopening;
}

Problem CheckDescriptors(const SamplingRequest& request, const RingPlan& plan, const MachineLimits& limits) {
  const uint64_t needed = DescriptorCount(request, plan, limits);
  const uint64_t available = DescriptorsForEvents(limits.descriptor_limit);
  if (needed <= available) return {};

  Problem problem;
  problem.what = "the events of " + std::to_string(limits.cpu_count) + " CPUs need " +
                 std::to_string(needed) + " file descriptors, and the limit of " +
                 std::to_string(limits.descriptor_limit) + " leaves them " + std::to_string(available);
  problem.remedy = "raise 'ulimit -Hn' on the target";
  if (TurnsOf(request.groups).count() > 1) problem.remedy += ", or pass -allow-multiple-runs";
  return problem;
}

}  // namespace xprof
