#pragma once

#include "host/model/profile.h"

namespace xprof {

// Where several functions share their code, gives a stack the one that its caller's debug data names. The
// frames must have their sites.
void NameFoldedCallees(Profile& profile);

}  // namespace xprof
