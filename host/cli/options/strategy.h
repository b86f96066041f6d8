// The options that leave processes out of a profile.
#pragma once

#include <string>

#include "host/cli/command.h"

namespace xprof {

// Takes a list of PROGRAM:trace|notrace:trace|notrace. Throws a usage error for anything else.
void AddStrategy(Command& command, const std::string& value);
void SetFollowChild(Command& command, const std::string& value);

}  // namespace xprof
