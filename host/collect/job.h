// The MPI or batch job that xprof itself was started in.
#pragma once

#include <optional>
#include <string>

#include "target/system/ranks.h"

namespace xprof {

struct MpiJob {
  Rank rank;
  std::string key;  // The same for all its ranks, and for no other job's.
};

// Empty outside a job, and in a job of one rank.
std::optional<MpiJob> FindMpiJob();
// Replaces {jobid} by the batch system's or the launcher's id, else by one made of the MPI job's key.
std::string WithJobId(std::string pattern);

}  // namespace xprof
