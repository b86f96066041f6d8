// VTune leaves a result for each host or rank of an MPI job, named NAME.HOST or NAME.RANK. xprof leaves one,
// named NAME, and lets VTune's names stand for parts of it.
#pragma once

#include "host/cli/command.h"

namespace xprof {

// If the command's one result has such a name and does not exist, this names the job's result instead, and
// adds the filter for that part.
void ResolveJobPart(Command& command);

}  // namespace xprof
