// What to change in the profiled program. A new rule is a function in rules/, and a row in advice.cpp.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/advice/time_use.h"

namespace xprof {

struct Finding {
  std::string text;      // The rule's name, and then what was measured.
  uint64_t time_ns = 0;  // The time that it is about, which is the most that a change can save.
  std::string where;
  std::string next_step;
};

// The largest first.
std::vector<Finding> Advise(const TimeUse& use);

}  // namespace xprof
