// How users write events: NAME[:MODIFIER]..., with commas between several.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/pmu/cpu_family.h"
#include "host/pmu/event.h"

namespace xprof {

// Splits at the commas that are outside pmu/.../ terms.
std::vector<std::string> SplitEventList(const std::string& text);

struct EventText {
  std::string name;  // With a dot before each unit mask.
  std::vector<std::string> modifiers;
};

EventText SplitOffModifiers(const std::string& text);

// Applies a modifier such as "u", "sa=1000" or "cmask=2" to an event of a target with these PMUs. Throws a
// usage error for one that is unknown or does not fit the event.
void ApplyModifier(const std::string& modifier, CpuFamily family, std::span<const CorePmu> pmus,
                   Event& event);

}  // namespace xprof
