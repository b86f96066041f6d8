// The analysis types and their knobs. A new one is a new row.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "host/collect/collection.h"
#include "target/protocol/trace.h"

namespace xprof {

struct Analysis {
  std::string_view name;
  std::string_view code;  // For {at} in result names.
  std::string_view help;
  uint32_t trace_flags = kTraceKernelLines;
};

struct Knob {
  std::string_view name;
  std::string_view values;
  std::string_view help;
  void (*apply)(CollectionPlan&, const std::string& value);
};

std::span<const Analysis> Analyses();
std::span<const Knob> Knobs();

// Takes NAME=VALUE.
void ApplyKnob(const std::string& setting, CollectionPlan& plan);

}  // namespace xprof
