// The runs that a collection takes on one target.
#pragma once

#include <deque>

#include "host/collect/collection.h"

namespace xprof {

TryGroups GroupTrier(Agent& agent);

// Refuses, before any app starts, an event that the user named and that cannot be counted.
std::deque<StartRequest> PlanRuns(Agent& agent, const CollectionPlan& plan);

// Adds the runs that count the calls of these functions.
void PlanCountingRuns(const StartRequest& first, const std::vector<FunctionEntry>& functions,
                      std::deque<StartRequest>& runs);

}  // namespace xprof
