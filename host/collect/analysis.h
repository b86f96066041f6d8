// The analysis types and their knobs. A new one is a new row.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "host/collect/collection.h"
#include "target/inject/abi/trace.h"

namespace xprof {

struct Analysis {
  std::string_view name;
  std::string_view code;  // For {at} in result names.
  std::string_view help;
  unsigned topics = 0;
  void (*prepare)(CollectionPlan&) = nullptr;
};

struct Knob {
  std::string_view name;
  std::string_view values;
  std::string_view help;
  void (*apply)(CollectionPlan&,
                const std::string& value);  // Null for one that is accepted and has no effect.
};

std::span<const Analysis> Analyses();
std::span<const Knob> Knobs();

// Each knob is NAME=VALUE.
void ApplyAnalysis(const Analysis& analysis, const std::vector<std::string>& knobs, CollectionPlan& plan);

}  // namespace xprof
