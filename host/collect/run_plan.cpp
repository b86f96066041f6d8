#include "host/collect/run_plan.h"

#include <linux/perf_event.h>

#include <algorithm>

#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

EventGroup CountedSoftwareEvent(MetricRecord metric, uint64_t config) {
  metric.kind = MetricKind::kCountedOnly;
  return {{{std::move(metric), {{PERF_TYPE_SOFTWARE, config}}}}};
}

// Time and traces come from the first run alone, or they would add up.
StartRequest LaterRun(StartRequest request) {
  request.samples_clock = false;
  request.call_counting = CallCounting::kOff;
  request.trace_flags &= ~kTraceCommands;
  request.measures_waits = false;
  request.preamble.clear();
  return request;
}

}  // namespace

TryGroups GroupTrier(Agent& agent) {
  return [&agent](const std::vector<EventGroup>& groups) {
    std::vector<std::string> refusals = agent.Ask<GroupsVerdict>(TryGroupsRequest{groups}).refusals;
    refusals.resize(groups.size(), "the agent did not say");
    return refusals;
  };
}

std::deque<StartRequest> PlanRuns(Agent& agent, const CollectionPlan& plan) {
  constexpr uint32_t kFaultsMetric = 199;
  StartRequest first = plan.request;
  if (plan.duration_scale != 1)
    first.interval_ns = static_cast<uint64_t>(std::clamp(
        plan.duration_scale * static_cast<double>(first.interval_ns != 0 ? first.interval_ns : kMillisecond),
        1e4, 1e9));
  if (plan.events.may_rerun && first.call_counting == CallCounting::kEstimate)
    first.call_counting = CallCounting::kFindHottest;
  if (!plan.events.any()) return {first};

  auto target = agent.Ask<TargetInfo>(ProbeRequest());
  TryGroups trier = GroupTrier(agent);
  if (first.driver == DriverChoice::kPtrace) {
    target.no_counters = {"the ptrace driver has no counters", "drop -knob driver=ptrace"};
    trier = [&](const std::vector<EventGroup>& groups) {
      return std::vector(groups.size(), target.no_counters.what);
    };
  }
  EventWish wish = plan.events;
  wish.period_scale *= plan.duration_scale;
  EventPlan events = PlanEvents(wish, target, trier);
  if (events.clock_interval_ns != 0) {
    first.interval_ns = events.clock_interval_ns;
    first.samples_clock = true;
  }
  if (wish.counts_only && !first.samples_clock) {
    const std::vector<EventGroup> software = {
        CountedSoftwareEvent({kCpuTimeMetric, "CPU Time"}, PERF_COUNT_SW_TASK_CLOCK),
        CountedSoftwareEvent({kFaultsMetric, "page-faults", Unit::kEvents, 0, {}, true, "Page Faults"},
                             PERF_COUNT_SW_PAGE_FAULTS)};
    first.samples_clock = !trier(software)[0].empty();
    if (!first.samples_clock) events.runs[0].insert(events.runs[0].end(), software.begin(), software.end());
  }
  for (const FormulaRecord& formula : events.formulas) AppendRecord(first.preamble, formula);
  for (const NoteRecord& note : events.notes) AppendRecord(first.preamble, note);

  std::deque<StartRequest> runs;
  for (const std::vector<EventGroup>& groups : events.runs) {
    runs.push_back(runs.empty() ? first : LaterRun(first));
    runs.back().groups = groups;
  }
  return runs;
}

void PlanCountingRuns(const StartRequest& first, const std::vector<FunctionEntry>& functions,
                      std::deque<StartRequest>& runs) {
  constexpr size_t kBreakpoints = 4;
  constexpr size_t kMostFunctions = 8;
  constexpr uint32_t kIdleMetric = 198;
  for (size_t index = 0; index < std::min(functions.size(), kMostFunctions); ++index) {
    if (index % kBreakpoints == 0) {
      runs.push_back(LaterRun(first));
      runs.back().call_counting = CallCounting::kExact;
      // The driver is needed for the mappings.
      runs.back().groups = {CountedSoftwareEvent({kIdleMetric, "counting run"}, PERF_COUNT_SW_TASK_CLOCK)};
    }
    runs.back().counted_functions.push_back(functions[index]);
  }
}

}  // namespace xprof
