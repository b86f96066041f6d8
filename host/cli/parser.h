// Reads a command line in VTune's grammar. An option has one or two dashes, and = or a space before its
// value. Its name may be shortened word by word, and -no-NAME turns a switch off. The options end at the
// first word that is none, or at --.
#pragma once

#include <string>
#include <vector>

#include "host/cli/command.h"

namespace xprof {

// `arguments` does not include the program's name. Throws a usage error for a wrong command line.
Command ParseCommand(const std::vector<std::string>& arguments);

}  // namespace xprof
