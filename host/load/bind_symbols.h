// Joins a profile's frames to its symbols.
#pragma once

#include "host/model/profile.h"

namespace xprof {

// Makes the profile's files and functions, and gives every frame at least one site. A frame that the symbols
// do not cover gets a placeholder named after its image. It is called once for a profile.
void BindSymbols(Profile& profile);

}  // namespace xprof
