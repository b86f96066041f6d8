// libpfm4's tables, for any CPU that it knows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "target/link/messages.h"

namespace xprof {

// Loading the tables changes the environment for a moment, so call this before any thread starts.
void LoadPfmTables();

// Takes Intel's dotted spelling in any letter case, and libpfm4's own modifiers.
std::optional<EventCode> PfmEncode(const std::string& table, const std::string& event);

// Names, with their descriptions.
std::vector<Label> PfmEvents(const std::string& table);

}  // namespace xprof
