#include "drivers/perf/event_choice.h"

#include <algorithm>

#include "drivers/perf_format/perf_abi.h"
#include "drivers/waits/waits.h"

namespace xprof {
namespace {

SampledEvent ClockEvent(uint64_t interval_ns, SampledEvent::Phase phase) {
  EventCode code;
  code.type = perf::kTypeSoftware;
  code.config = perf::kCpuClock;

  SampledEvent event;
  event.spec.metric = MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric, interval_ns);
  event.spec.codes = {code};
  event.phase = phase;
  return event;
}

}  // namespace

RingPlan PlanRingsForRequest(const MachineLimits& limits, const SamplingRequest& request) {
  constexpr uint64_t kCopyUnitBytes = sizeof(uint64_t);  // The kernel takes only multiples of this.

  RingPlan plan = PlanRings(limits, request.interval_ns);
  if (request.stack_bytes != 0) {
    const uint64_t wanted_bytes =
        (request.stack_bytes + kCopyUnitBytes - 1) / kCopyUnitBytes * kCopyUnitBytes;
    plan.stack_copy_bytes = static_cast<uint32_t>(std::min<uint64_t>(plan.stack_copy_bytes, wanted_bytes));
  }

  const bool sees_start_of_app =
      request.reach == SamplingRequest::Reach::kNewProcess && !request.starts_paused;
  if (!sees_start_of_app) plan.fast_interval_ns = 0;
  return plan;
}

std::vector<SampledEvent> ChooseEvents(const SamplingRequest& request, const PerfFeatures& features,
                                       const RingPlan& plan) {
  using Phase = SampledEvent::Phase;
  const bool has_fast_phase = request.samples_clock && plan.fast_interval_ns != 0;

  std::vector<SampledEvent> events;
  if (request.samples_clock) {
    events.push_back(ClockEvent(plan.interval_ns, has_fast_phase ? Phase::kAfterFast : Phase::kAlways));
  }
  for (const EventGroup& group : request.groups) {
    for (size_t index = 0; index < group.events.size(); ++index) {
      events.push_back({group.events[index], Phase::kAlways, /*leads_group=*/index == 0});
    }
  }
  if (SamplesWaitStacks(request, features)) events.push_back({Waits::StackEvent(), Phase::kWaitStacks});
  if (has_fast_phase) events.push_back(ClockEvent(plan.fast_interval_ns, Phase::kFast));
  return events;
}

bool SamplesWaitStacks(const SamplingRequest& request, const PerfFeatures& features) {
  return request.measures_waits && request.stacks && features.kernel_samples;
}

bool IsCopyCappedByUser(const SamplingRequest& request, const RingPlan& plan) {
  return request.stack_bytes != 0 && request.stack_bytes <= plan.stack_copy_bytes;
}

bool ReadsDeepStacks(const SamplingRequest& request, const PerfFeatures& features, const RingPlan& plan) {
  // A process that the agent did not start is never stopped: the agent's death at that moment could end it.
  if (request.reach != SamplingRequest::Reach::kNewProcess) return false;
  return request.stacks && features.stack_copies && !IsCopyCappedByUser(request, plan);
}

}  // namespace xprof
