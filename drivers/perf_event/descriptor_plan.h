// Fits the events of every CPU into the limit on descriptors. A card has 244 CPUs and a limit of 1,024, which
// only root can raise. No system calls.
#pragma once

#include <cstdint>

#include "drivers/perf_event/ring_plan.h"
#include "drivers/source/driver.h"
#include "target/base/problem.h"

namespace xprof {

// How many the events may take. The rest are for the binaries that the agent keeps open, and for its own use.
uint64_t DescriptorsForEvents(uint64_t descriptor_limit);

// For a process that runs already, this many are needed for each of its threads.
uint64_t DescriptorCount(const SamplingRequest& request, const RingPlan& plan, const MachineLimits& limits);

// Gives up as little as it must, in this order: the fast phase, the task events' descriptors, and keeping all
// groups open. The plan may still not fit.
void SaveDescriptors(const SamplingRequest& request, const MachineLimits& limits, RingPlan& plan);

Problem CheckDescriptors(const SamplingRequest& request, const RingPlan& plan, const MachineLimits& limits);

}  // namespace xprof
