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

// The names that one launcher gives to the numbers of a Rank.
struct RankVariableNames {
  const char* number;
  const char* count;
  const char* local_count;  // Empty if it does not tell.
  bool shares_number;       // Others set `number` too, so only `local_count` shows that it is this launcher.
};

// A launcher may be started under another, as mpirun is in a batch system's job. Its ranks then inherit the
// outer one's variables, so those that are usually innermost come first, and no two rows are mixed.
constexpr RankVariableNames kLaunchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", false},
    // MVAPICH's mpirun_rsh, in version 2 and from version 3 on.
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE", false},
    {"MVP_COMM_WORLD_RANK", "MVP_COMM_WORLD_SIZE", "MVP_COMM_WORLD_LOCAL_SIZE", false},
    // Hydra, which is the mpiexec of MPICH, Intel MPI and MVAPICH.
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", true},
    {"PMI_ID", "PMI_SIZE", "MPI_LOCALNRANKS", true},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "", false},
    // Cray's PALS, whose rank Slurm sets too.
    {"PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_SIZE", true},
};

uint32_t CountIn(const VariableLookup& variable, const std::vector<const char*>& names) {
  return static_cast<uint32_t>(FirstNumber(variable, names, 0));
}

Rank RankFromLauncher(const VariableLookup& variable) {
  for (const RankVariableNames& launcher : kLaunchers) {
    Rank rank;
    rank.number = FirstNumber(variable, {launcher.number}, -1);
    if (rank.number < 0) continue;
    rank.count = CountIn(variable, {launcher.count});
    if (launcher.local_count[0] != '\0') rank.local_count = CountIn(variable, {launcher.local_count});
    if (rank.local_count > 0 || !launcher.shares_number) return rank;
  }
  return {};
}

// Torque's job script has the same number as the first task of pbsdsh, but is the job's very first task.
bool IsTaskOfPbsdsh(const VariableLookup& variable) {
  return FirstNumber(variable, {"PBS_VNODENUM"}, 0) > 0 || FirstNumber(variable, {"PBS_TASKNUM"}, 0) > 1;
}

// For the tasks of a batch system, and for launchers that are known only by the interface that they serve.
Rank RankFromCommonVariables(const VariableLookup& variable) {
  std::vector<const char*> names = {"PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID", "ALPS_APP_PE"};
  if (FirstNumber(variable, {"SLURM_STEP_ID"}, -1) >= 0) names.push_back("SLURM_PROCID");
  if (IsTaskOfPbsdsh(variable)) names.push_back("PBS_VNODENUM");

  Rank rank;
  rank.number = FirstNumber(variable, names, -1);
  if (rank.number < 0) return rank;
  rank.count = CountIn(variable, {"PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"});
  rank.local_count =
      CountIn(variable, {"PMI_LOCAL_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE"});
  return rank;
}

}  // namespace

Rank RankIn(const VariableLookup& variable) {
  Rank rank = RankFromLauncher(variable);
  // Slurm's MPI plugins give its shell a rank too, so there only a launcher that was started from it counts.
  if (rank.number < 0 && !IsInInteractiveStep(variable)) rank = RankFromCommonVariables(variable);
  const bool is_count_of_outer_job = rank.number >= rank.count;
  if (is_count_of_outer_job) rank.count = 0;
  return rank;
}

Rank OwnRank() {
  return RankIn([](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  });
}

}  // namespace xprof
