// The analysis types of -collect and -collect-with. A new one is a new row.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/collect/collection_plan.h"

namespace xprof {

struct Analysis {
  std::string_view name;
  std::string_view code;  // For {at} in result names.
  std::string_view help;
  unsigned topics = 0;                              // The bits of Topic, which choose its hardware events.
  void (*prepare)(CollectionPlan& plan) = nullptr;  // Sets what else differs from hotspots.
  // As in VTune, the app may be 'ssh CARD COMMAND', and with no app the first card is meant.
  bool is_for_card = false;
};

std::span<const Analysis> Analyses();
// Those of them that -collect-with takes.
std::span<const Analysis> Collectors();

// Each knob is NAME=VALUE, and overrides what the analysis type has set.
void ApplyAnalysis(const Analysis& analysis, const std::vector<std::string>& knobs, CollectionPlan& plan);

}  // namespace xprof
