// What a compiler says about how it built a unit.
#pragma once

#include <string>

namespace xprof {

// `producer` is the unit's DW_AT_producer. GCC puts its flags there, and Clang does with
// -grecord-command-line. False where there are no flags.
bool FlagsTurnOffOptimization(const std::string& producer);

}  // namespace xprof
