// Every build of xprof leaves an agent and a directory of tracers on each target that it is used on. This
// removes the old ones.
#pragma once

#include <string>

#include "target/base/posix.h"

namespace xprof {

// Marks an agent or a directory of tracers as just used, and as in use until the returned descriptor is
// closed.
UniqueFd MarkInUse(const std::string& path);

// Of each of the two kinds, removes those that are not in use, not among the last four used, and were not
// used in the last hour.
void RemoveOldAgents(const std::string& directory);

}  // namespace xprof
