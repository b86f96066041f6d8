// From what the user asked for to groups of events that the target's counters will take.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/pmu/catalogue.h"

namespace xprof {

struct EventWish {
  std::vector<std::string> named;  // By the user; each must be counted or refused.
  unsigned topics = 0;             // Of a predefined analysis, which does without what it cannot have.
  double period_scale = 1;
  bool counts_only = false;
  bool may_rerun = false;

  bool any() const { return !named.empty() || topics != 0; }
};

struct EventPlan {
  std::vector<std::vector<EventGroup>> runs;  // Never empty.
  std::vector<FormulaRecord> formulas;
  std::vector<NoteRecord> notes;
  uint64_t clock_interval_ns = 0;  // Set when the CPU clock stands in for cycles.
};

// Gives the kernel's objection to each group, or an empty string.
using TryGroups = std::function<std::vector<std::string>(const std::vector<EventGroup>&)>;

EventPlan PlanEvents(const EventWish& wish, const TargetInfo& target, const TryGroups& try_groups);

// Those that the target can really count, with descriptions.
std::vector<Label> CountableEvents(const Catalogue& catalogue, const TryGroups& try_groups);

}  // namespace xprof
