// VTune's grammar: one or two dashes, = or a space, names shortened word by word, -no- pairs, an optional --.
#pragma once

#include <string>
#include <vector>

#include "host/cli/command.h"

namespace xprof {

Command ParseCommand(const std::vector<std::string>& arguments);

}  // namespace xprof
