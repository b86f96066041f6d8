// One run of an app under an agent, from its launch to a stored stream.
#pragma once

#include <string>

#include "host/pmu/event_plan.h"
#include "host/remote/agent.h"
#include "host/result/result_dir.h"
#include "host/symbols/image_store.h"
#include "target/link/messages.h"

namespace xprof {

struct CollectionPlan {
  StartRequest request;
  bool defers_symbols = false;
  EventWish events;
  double duration_scale = 1;  // Multiplies every period.
  std::string card;
  uint64_t data_limit_bytes = 0;
  bool takes_input = true;  // Only one of several targets gets our stdin.
};

// Uses the agent up. Throws if the app never ran; a run that breaks off leaves an incomplete stream instead.
Outcome Collect(Agent& agent, const CollectionPlan& plan, const fs::path& stream_path, ImageStore& store);

}  // namespace xprof
