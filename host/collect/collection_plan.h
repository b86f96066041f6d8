// What the user wants collected on one target.
#pragma once

#include <cstdint>
#include <string>

#include "host/pmu/event_plan.h"
#include "target/link/messages.h"

namespace xprof {

struct CollectionPlan {
  // The request for the first run, but for its events: those depend on the target's CPU. See run_plan.h.
  StartRequest request;
  EventRequest events;
  double duration_scale = 1;  // From -target-duration-type. It multiplies every period.
  bool defers_symbols = false;
  std::string card;               // From -knob target-cards: the target, unless the command names another.
  uint64_t data_limit_bytes = 0;  // For each stream. Zero for no limit.
  bool takes_input = true;        // Only one of several targets gets our stdin.
};

}  // namespace xprof
