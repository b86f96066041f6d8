#include "target/system/ranks.h"

#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <vector>

#include "target/base/text.h"

namespace xprof {
namespace {

// The value of the first of these variables that holds a number.
int64_t FirstNumber(const VariableLookup& variable, const std::vector<const char*>& names, int64_t fallback) {
  for (const char* name : names) {
    const std::string value = variable(name);
    if (!value.empty() && value[0] >= '0' && value[0] <= '9') return std::strtoll(value.c_str(), nullptr, 10);
  }
  return fallback;
}

// Slurm gives the highest ids to steps that are none, such as a batch script and salloc's shell.
constexpr int64_t kFirstSpecialStep = 0xfffffff0;

// 'srun --pty bash' makes the shell task 0 of a step, and gives it a terminal. The variable for that is
// inherited by the steps that the user starts from there, but their tasks have no terminal.
bool IsInInteractiveStep(const VariableLookup& variable) {
  if (FirstNumber(variable, {"SLURM_STEP_ID"}, -1) >= kFirstSpecialStep) return true;
  if (variable("SLURM_PTY_PORT").empty()) return false;
  if (FirstNumber(variable, {"SLURM_PROCID"}, 0) != 0) return false;

  const int64_t task = FirstNumber(variable, {"SLURM_TASK_PID"}, 0);
  if (task == getpid()) return false;  // 'srun --pty xprof ...'

  char input[PATH_MAX] = {};
  const std::string link = "/proc/" + std::to_string(task) + "/fd/0";
  const bool is_input_unknown = readlink(link.c_str(), input, sizeof input - 1) < 0;
  return is_input_unknown || StartsWith(input, "/dev/pts/");
}

// The variables that may hold this process's rank, the most specific first.
std::vector<const char*> RankVariables(const VariableLookup& variable) {
  if (!IsInInteractiveStep(variable)) {
    std::vector<const char*> names = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID"};
    if (FirstNumber(variable, {"SLURM_STEP_ID"}, -1) >= 0) names.push_back("SLURM_PROCID");
    return names;
  }
  // Slurm's PMI plugins give the shell a rank too, so only a launcher that was started from it counts.
  std::vector<const char*> names = {"OMPI_COMM_WORLD_RANK"};
  if (!variable("MPI_LOCALNRANKS").empty()) names.insert(names.end(), {"PMI_RANK", "PMI_ID"});
  return names;
}

}  // namespace

Rank RankIn(const VariableLookup& variable) {
  Rank rank;
  rank.number = FirstNumber(variable, RankVariables(variable), -1);
  if (rank.number < 0) return rank;
  rank.count = static_cast<uint32_t>(
      FirstNumber(variable, {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, 0));
  rank.local_count = static_cast<uint32_t>(FirstNumber(
      variable, {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"}, 0));
  return rank;
}

Rank OwnRank() {
  return RankIn([](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  });
}

}  // namespace xprof
