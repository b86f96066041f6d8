// libpfm4's tables of events, for any CPU that it knows. A table has a name such as "skx".
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/pmu/event.h"

namespace xprof {

// Loading the tables changes the environment for a moment, which would race with getenv on another thread. So
// call this before any thread starts. The functions below may then be called from any thread.
void LoadPfmTables();

// Takes Intel's dotted spelling in any letter case, and libpfm4's own modifiers.
std::optional<EventCode> PfmEncode(const std::string& table, const std::string& event);

std::vector<EventDescription> PfmEvents(const std::string& table);

}  // namespace xprof
