// The settings of -knob NAME=VALUE. A new one is a new row.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "host/collect/collection_plan.h"

namespace xprof {

struct Knob {
  std::string_view name;
  std::string_view values;
  std::string_view help;
  // Null for one of VTune's that is accepted and has no effect. Its help then says why.
  void (*apply)(CollectionPlan& plan, const std::string& value) = nullptr;
};

std::span<const Knob> Knobs();

// Takes NAME=VALUE. Throws a usage error for an unknown name or a wrong value.
void ApplyKnob(const std::string& setting, CollectionPlan& plan);

}  // namespace xprof
