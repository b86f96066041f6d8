// Decides what the perf driver opens for a request. No system calls.
#pragma once

#include <vector>

#include "drivers/perf_event/perf_features.h"
#include "drivers/perf_event/ring_plan.h"
#include "drivers/perf_event/sampled_event.h"
#include "drivers/source/driver.h"

namespace xprof {

RingPlan PlanRingsForRequest(const MachineLimits& limits, const SamplingRequest& request);

// The clock comes first, and its event for the fast phase last.
std::vector<SampledEvent> ChooseEvents(const SamplingRequest& request, const PerfFeatures& features,
                                       const RingPlan& plan);

// Whether the stacks of waits come from samples at the context switches.
bool SamplesWaitStacks(const SamplingRequest& request, const PerfFeatures& features);

// Whether the user wants no more of a stack than a sample's copy holds.
bool IsCopyCappedByUser(const SamplingRequest& request, const RingPlan& plan);

bool MayStopThreads(const SamplingRequest& request);

// Whether threads are to be stopped now and then, to read the stacks that are deeper than a copy.
bool ReadsDeepStacks(const SamplingRequest& request, const PerfFeatures& features, const RingPlan& plan);

}  // namespace xprof
