// The runs of the app that a collection takes on one target.
#pragma once

#include <functional>
#include <vector>

#include "host/collect/collection_plan.h"
#include "host/pmu/event_plan.h"
#include "host/remote/agent.h"

namespace xprof {

// What the planning asks of a target. It asks nothing unless there are events to count.
struct TargetQueries {
  std::function<TargetInfo()> describe;
  TryGroups try_groups;
};

// Both ask through the agent, which must outlive them.
TryGroups GroupTrier(Agent& agent);
TargetQueries QueriesThrough(Agent& agent);

// At least one run. Throws, before any app starts, for an event that the user named and that cannot be
// counted.
std::vector<StartRequest> PlanRuns(const CollectionPlan& plan, const TargetQueries& target);

// The further runs that count the calls of the hot functions that the first run has found.
std::vector<StartRequest> PlanCallCountingRuns(const StartRequest& first_run,
                                               const std::vector<FunctionEntry>& functions);

}  // namespace xprof
