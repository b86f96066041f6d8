// What the user wants left out of a profile.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/format/fields.h"

namespace xprof {

// One rule of -strategy.
struct ProcessRule {
  std::string program;  // A file's name. Empty for every program that has no rule of its own.
  bool profiles_process = true;
  bool profiles_children = true;  // If not, no rule of their own brings them or their descendants back.
  XPROF_FIELDS(program, profiles_process, profiles_children)
};

// In which mode of the CPU samples count.
enum class EventMode : uint8_t { kAll, kUser, kKernel };

struct Exclusions {
  std::vector<ProcessRule> rules;  // Of two for one program, the later holds.
  EventMode mode = EventMode::kAll;
  bool any() const { return !rules.empty() || mode != EventMode::kAll; }
  XPROF_FIELDS(rules, mode)
};

}  // namespace xprof
