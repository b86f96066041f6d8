// A collection by an xprof that an MPI launcher has started as one rank of a job.
#pragma once

#include "host/cli/command.h"
#include "host/collect/job.h"
#include "host/symbols/store/image_store.h"

namespace xprof {

// Each rank writes its own stream into one result. The last to finish resolves the symbols of all, and speaks
// for the job. Returns the exit code. A rank that -ranks leaves out becomes the app, and does not return.
int CollectAsRank(Command command, const MpiJob& job, ImageStore& store);

}  // namespace xprof
