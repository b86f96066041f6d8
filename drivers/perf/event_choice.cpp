#include "drivers/perf/event_choice.h"

#include <algorithm>

#include "drivers/perf_event/clock_events.h"
#include "drivers/perf_event/descriptor_plan.h"
#include "drivers/perf_event/turns.h"
#include "drivers/waits/waits.h"

namespace xprof {
namespace {

SampledEvent ClockEvent(uint64_t interval_ns, SampledEvent::Phase phase) {
  SampledEvent event;
  event.spec = ClockEventSpec(interval_ns);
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
  SaveDescriptors(request, limits, plan);
  return plan;
}

std::vector<SampledEvent> ChooseEvents(const SamplingRequest& request, const PerfFeatures& features,
                                       const RingPlan& plan) {
  using Phase = SampledEvent::Phase;
  const bool has_fast_phase = request.samples_clock && plan.fast_interval_ns != 0;

  std::vector<SampledEvent> events;
  if (request.samples_clock) {
    events.push_back(ClockEvent(plan.interval_ns, has_fast_phase ? Phase::kAfterFast : Phase::kAlways));
  } else if (plan.closes_task_events) {
    constexpr uint64_t kYearNs = uint64_t{365} * 24 * 3600 * kSecond;
    events.push_back(ClockEvent(kYearNs, Phase::kStandIn));
  }

  const Turns turns = TurnsOf(request.groups);
  for (size_t group = 0; group < request.groups.size(); ++group) {
    bool leads_group = true;
    for (const EventSpec& event : request.groups[group].events) {
      events.push_back({WithTruePeriod(event, plan.timer_resolution_ns), Phase::kAlways, leads_group,
                        turns.of_group[group]});
      leads_group = false;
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

// The agent's death in the moment of a stop could leave a process stopped, so one that runs already needs a
// knob.
bool MayStopThreads(const SamplingRequest& request) {
  if (request.reach == SamplingRequest::Reach::kRunningProcess) return request.may_stop_attached;
  return request.reach == SamplingRequest::Reach::kNewProcess;
}

bool ReadsDeepStacks(const SamplingRequest& request, const PerfFeatures& features, const RingPlan& plan) {
  return MayStopThreads(request) && request.stacks && features.stack_copies &&
         !IsCopyCappedByUser(request, plan);
}

}  // namespace xprof
