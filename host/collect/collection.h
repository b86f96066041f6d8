// One run of an app under an agent, from its launch to a stored stream.
#pragma once

#include "host/base/files.h"
#include "host/collect/collection_plan.h"
#include "host/remote/agent.h"
#include "host/result/result_dir.h"
#include "host/symbols/store/image_store.h"
#include "target/link/messages.h"

namespace xprof {

// Runs `plan.request` as it is, and uses the agent up. Throws if the app never ran. A run that breaks off
// leaves an incomplete stream instead, and its outcome has the problem.
Outcome Collect(Agent& agent, const CollectionPlan& plan, const fs::path& stream_path, ImageStore& store);

}  // namespace xprof
