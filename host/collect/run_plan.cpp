#include "host/collect/run_plan.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <utility>

#include "target/base/posix.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

EventGroup CountedSoftwareEvent(MetricRecord metric, uint64_t config) {
  metric.kind = MetricKind::kCountedOnly;
  const EventCode code{.type = PERF_TYPE_SOFTWARE, .config = config};
  const EventSpec event{.metric = std::move(metric), .codes = {code}};
  return {.events = {event}};
}

StartRequest FirstRunWithoutEvents(const CollectionPlan& plan) {
  StartRequest run = plan.request;
  if (plan.duration_scale != 1) {
    const uint64_t interval_ns = run.interval_ns != 0 ? run.interval_ns : kMillisecond;
    const double scaled_ns = plan.duration_scale * static_cast<double>(interval_ns);
    run.interval_ns =
        static_cast<uint64_t>(std::clamp(scaled_ns, kShortestClockIntervalNs, kLongestClockIntervalNs));
  }
  if (plan.events.may_rerun && run.call_counting == CallCounting::kEstimate) {
    run.call_counting = CallCounting::kFindHottest;
  }
  return run;
}

// Time, traces and notes come from the first run alone, or they would add up.
StartRequest LaterRun(StartRequest run) {
  run.samples_clock = false;
  run.call_counting = CallCounting::kOff;
  run.trace_flags &= ~kTraceCommands;
  run.measures_waits = false;
  run.preamble.clear();
  return run;
}

// The target as the ptrace driver sees it, which can count no event.
TargetQueries WithoutCounters(const TargetQueries& target) {
  static constexpr const char* kCause = "the ptrace driver has no counters";

  TargetQueries queries;
  queries.describe = [describe = target.describe] {
    TargetInfo info = describe();
    info.no_counters = {kCause, "drop -knob driver=ptrace"};
    return info;
  };
  queries.try_groups = [](const std::vector<EventGroup>& groups) {
    return std::vector<GroupRefusal>(groups.size(), kCause);
  };
  return queries;
}

// A run that samples nothing still tells its CPU time and page faults. If even those cannot be counted, the
// clock is sampled after all.
void CountCpuTimeAndFaults(const TryGroups& try_groups, MetricIds& metric_ids, StartRequest& run) {
  MetricRecord faults = MakeEventMetric("page-faults", metric_ids.Next());
  faults.title = "Page Faults";
  const std::vector<EventGroup> groups = {
      CountedSoftwareEvent(MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric), PERF_COUNT_SW_TASK_CLOCK),
      CountedSoftwareEvent(faults, PERF_COUNT_SW_PAGE_FAULTS)};

  if (try_groups(groups).at(0).has_value()) {
    run.samples_clock = true;
  } else {
    run.groups.insert(run.groups.end(), groups.begin(), groups.end());
  }
}

// An event that is already bound to one mode, by a modifier or by its nature, stays so.
void ApplyEventMode(EventMode mode, std::vector<EventGroup>& groups) {
  for (EventGroup& group : groups) {
    for (EventSpec& event : group.events) {
      if (!event.user || !event.kernel) continue;
      event.user = mode != EventMode::kKernel;
      event.kernel = mode != EventMode::kUser;
    }
  }
}

std::vector<StartRequest> PlanRunsWithEvents(const CollectionPlan& plan, const TargetQueries& target) {
  EventRequest request = plan.events;
  request.period_scale *= plan.duration_scale;
  MetricIds metric_ids;
  const EventPlan events = PlanEvents(request, target.describe(), target.try_groups, metric_ids);

  StartRequest first = FirstRunWithoutEvents(plan);
  if (events.clock_interval_ns != 0) {
    first.interval_ns = events.clock_interval_ns;
    first.samples_clock = true;
  }

  // Another target of the collection may have another CPU, so each stream brings the formulas for its own.
  std::vector<StartRequest> runs;
  for (const std::vector<EventGroup>& groups : events.runs) {
    StartRequest run = runs.empty() ? first : LaterRun(first);
    run.groups = groups;
    for (const FormulaRecord& formula : events.formulas) AppendRecord(run.preamble, formula);
    runs.push_back(std::move(run));
  }

  for (const NoteRecord& note : events.notes) AppendRecord(runs.front().preamble, note);
  if (request.counts_only && !first.samples_clock) {
    CountCpuTimeAndFaults(target.try_groups, metric_ids, runs.front());
  }
  for (StartRequest& run : runs) ApplyEventMode(plan.request.exclusions.mode, run.groups);
  return runs;
}

StartRequest CallCountingRun(const StartRequest& first_run) {
  // The breakpoints need the driver's mapping records, and the driver needs some event.
  MetricIds metric_ids;
  const MetricRecord placeholder{.id = metric_ids.Next(), .name = "counting run"};

  StartRequest run = LaterRun(first_run);
  run.call_counting = CallCounting::kExact;
  run.groups = {CountedSoftwareEvent(placeholder, PERF_COUNT_SW_TASK_CLOCK)};
  return run;
}

}  // namespace

TryGroups GroupTrier(Agent& agent) {
  return [&agent](const std::vector<EventGroup>& groups) {
    const auto reply = agent.Ask<TryGroupsReply>(TryGroupsRequest{groups});
    std::vector<GroupRefusal> refusals;
    refusals.reserve(groups.size());
    for (const Problem& problem : reply.refusals) {
      refusals.push_back(problem.failed() ? GroupRefusal(problem.what) : std::nullopt);
    }
    refusals.resize(groups.size(), "the agent did not say");
    return refusals;
  };
}

TargetQueries QueriesThrough(Agent& agent) {
  const auto describe = [&agent] { return agent.Ask<TargetInfo>(ProbeRequest()); };
  return {describe, GroupTrier(agent)};
}

std::vector<StartRequest> PlanRuns(const CollectionPlan& plan, const TargetQueries& target) {
  if (!plan.events.any()) return {FirstRunWithoutEvents(plan)};
  if (plan.request.driver == DriverChoice::kPtrace) return PlanRunsWithEvents(plan, WithoutCounters(target));
  return PlanRunsWithEvents(plan, target);
}

std::vector<StartRequest> PlanCallCountingRuns(const StartRequest& first_run,
                                               const std::vector<FunctionEntry>& functions) {
  std::vector<StartRequest> runs;
  const size_t function_count = std::min(functions.size(), kMostCountedFunctions);
  for (size_t index = 0; index < function_count; ++index) {
    if (index % kBreakpointCount == 0) runs.push_back(CallCountingRun(first_run));
    runs.back().counted_functions.push_back(functions[index]);
  }
  return runs;
}

}  // namespace xprof
