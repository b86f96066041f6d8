// The groups of events that the analyses for Knights Corner ask for.
#pragma once

#include <vector>

#include "drivers/perf_format/perf_abi.h"
#include "target/link/messages.h"

namespace xprof {

inline EventGroup GroupOf(size_t event_count, uint32_t type, uint32_t turn) {
  const EventSpec event{.metric = MakeEventMetric("event", /*id=*/1, /*period=*/1000),
                        .codes = {{.type = type}}};
  return {.events = std::vector<EventSpec>(event_count, event), .turn = turn};
}

inline std::vector<EventGroup> CardHotspotsGroups() { return {GroupOf(2, perf::kTypeRaw, /*turn=*/0)}; }

// Eight pairs and a single event, no two of which fit on the counters together.
inline std::vector<EventGroup> CardExplorationGroups() {
  std::vector<EventGroup> groups;
  groups.reserve(9);
  for (uint32_t turn = 0; turn < 9; ++turn) groups.push_back(GroupOf(turn < 8 ? 2 : 1, perf::kTypeRaw, turn));
  return groups;
}

}  // namespace xprof
