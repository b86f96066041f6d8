// A process's place in an MPI job, as its launcher tells it through the environment.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <string>

namespace xprof {

struct Rank {
  int64_t number = -1;
  uint32_t count = 0;        // Zero when the launcher does not say, like the next.
  uint32_t local_count = 0;  // On this host.
};

// `variable` gives the value of a name, or an empty string.
template <typename Variable>
Rank RankIn(Variable variable) {
  const auto first_of = [&](std::initializer_list<const char*> names, long fallback) {
    for (const char* name : names) {
      const std::string value = variable(name);
      if (!value.empty() && value[0] >= '0' && value[0] <= '9')
        return std::strtol(value.c_str(), nullptr, 10);
    }
    return fallback;
  };
  // A batch script has a rank too, but no step.
  const long step = first_of({"SLURM_STEP_ID"}, -1);
  const bool in_step = step >= 0 && step < 0xfffffff0;
  Rank rank;
  rank.number = first_of({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID"},
                         in_step ? first_of({"SLURM_PROCID"}, -1) : -1);
  if (rank.number < 0) return rank;
  rank.count =
      static_cast<uint32_t>(first_of({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, 0));
  rank.local_count = static_cast<uint32_t>(
      first_of({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"}, 0));
  return rank;
}

inline Rank OwnRank() {
  return RankIn([](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  });
}

}  // namespace xprof
