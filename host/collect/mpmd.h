// MPMD launches, which start several programs as one MPI job, as in 'mpirun -n 3 ./app : -n 1 xprof ./app'.
// Each part between the colons gets the next ranks in a row, and only a part's own ranks are known to run
// what it names.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/result/result_dir.h"
#include "target/system/ranks.h"

namespace xprof {

// The part of this process. Empty if the launch has just one, or the launcher does not tell.
std::optional<RankRange> FindOwnPart(const Rank& rank);

// The same, from Open MPI's list of the parts' sizes, and from the words of MPICH's mpiexec.
std::optional<RankRange> PartInSizeList(const std::string& sizes, const Rank& rank);
std::optional<RankRange> PartInHydraCommand(const std::vector<std::string>& words, const Rank& rank);

}  // namespace xprof
