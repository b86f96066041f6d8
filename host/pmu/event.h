// An event as the host knows it, once its name has been looked up for a target.
#pragma once

#include <cstdint>
#include <string>

#include "target/link/messages.h"

namespace xprof {

// Every CPU counts cycles and instructions, under one name or another.
enum class EventRole : uint8_t { kOther, kCycles, kInstructions };

struct Event {
  EventSpec spec;  // It has no codes when the name is unknown. The planner gives its metric an id.
  EventRole role = EventRole::kOther;
  bool has_own_period = false;  // The user has chosen the period.
  std::string note;             // For the user, if the event is not quite what its name says.
};

// A row of 'xprof -list-events'.
struct EventDescription {
  std::string name;
  std::string description;
};

}  // namespace xprof
