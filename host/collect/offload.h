// One collection on this machine and on the cards that its app sends work to, into one result.
#pragma once

#include <functional>

#include "host/collect/collection_plan.h"
#include "host/remote/agent.h"
#include "host/result/result_dir.h"
#include "host/symbols/store/image_store.h"

namespace xprof {

struct OffloadPlans {
  CollectionPlan host;
  CollectionPlan card;
};

// Divides what the user asked for. With `are_events_for_card`, the host counts none.
OffloadPlans PlanOffload(const CollectionPlan& plan, bool are_events_for_card);

// Starts the app once every card is sampling, and stops the cards when it ends. `targets` has commas between
// the names. If any side cannot start, there is no result, and this throws. A card that is lost later leaves
// the result incomplete.
ResultDir CollectWithOffload(const TargetOptions& targets, const OffloadPlans& plans, ImageStore& store,
                             const std::function<ResultDir()>& make_result);

}  // namespace xprof
