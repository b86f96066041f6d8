// From what the user asked for to groups of events that one target's counters will take.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/pmu/group_packer.h"
#include "target/link/messages.h"

namespace xprof {

struct EventRequest {
  std::vector<std::string> named;  // By the user. Each must be counted, or the collection is refused.
  unsigned topics = 0;  // The bits of Topic, from the analysis type. That does without what it cannot have.
  double period_scale = 1;
  bool counts_only = false;  // The events are not sampled.
  bool may_rerun = false;    // The app may be run several times, instead of multiplexing the events.

  bool any() const { return !named.empty() || topics != 0; }
};

struct EventPlan {
  std::vector<std::vector<EventGroup>> runs;  // Never empty.
  std::vector<FormulaRecord> formulas;        // For this target's CPU.
  std::vector<NoteRecord> notes;
  uint64_t clock_interval_ns = 0;  // Set when the CPU clock stands in for cycles.
};

// The range of intervals at which the CPU clock can be sampled.
constexpr double kShortestClockIntervalNs = 1e4;
constexpr double kLongestClockIntervalNs = 1e9;

// Throws for an event that the user named and that cannot be counted.
EventPlan PlanEvents(const EventRequest& request, const TargetInfo& target, const TryGroups& try_groups,
                     MetricIds& metric_ids);

}  // namespace xprof
