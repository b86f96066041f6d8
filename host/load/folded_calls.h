// Names code that a linker or compiler has folded, so that several identical functions share one copy.
#pragma once

#include "host/model/profile.h"

namespace xprof {

// Gives each stack that ends in such code the one function that its caller's debug data names, if any. The
// frames must have their sites.
void NameFoldedCallees(Profile& profile);

}  // namespace xprof
