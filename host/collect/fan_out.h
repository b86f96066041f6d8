// One collection on one or several targets at once, into one result.
#pragma once

#include <functional>
#include <vector>

#include "host/collect/collection_plan.h"
#include "host/collect/target_run.h"

namespace xprof {

// A target, and what to do there. Members need not do the same: one may launch an app while another attaches.
struct CollectionMember {
  TargetOptions target;  // One without a name is this machine.
  CollectionPlan plan;
};

// Members that all follow `plan`, one for each name in `targets`, which has commas between them.
std::vector<CollectionMember> MembersWithOnePlan(const TargetOptions& targets, const CollectionPlan& plan);

// Puts the cause in place of the stream of a member that never ran, which leaves the result incomplete.
void RecordFailedMember(const std::string& name, const Error& failure, const fs::path& stream);

// Gets all members ready, and then starts them together, each on a thread of its own. The result is made in
// between. A member that fails leaves the result incomplete; if all do, there is none, and this throws.
ResultDir CollectOnMembers(const std::vector<CollectionMember>& members, ImageStore& store,
                           const std::function<ResultDir()>& make_result);

inline ResultDir CollectOnTargets(const TargetOptions& targets, const CollectionPlan& plan, ImageStore& store,
                                  const std::function<ResultDir()>& make_result) {
  return CollectOnMembers(MembersWithOnePlan(targets, plan), store, make_result);
}

}  // namespace xprof
