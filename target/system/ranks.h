// A process's place in an MPI job, as its launcher tells it through the environment.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace xprof {

struct Rank {
  int64_t number = -1;       // Negative outside an MPI job.
  uint32_t count = 0;        // Zero when the launcher does not say.
  uint32_t local_count = 0;  // The ranks on this host; zero likewise.
};

// Gives the value of a name, or an empty string.
using VariableLookup = std::function<std::string(const char*)>;

// For a process on this machine.
Rank RankIn(const VariableLookup& variable);
Rank OwnRank();

}  // namespace xprof
