#include <gtest/gtest.h>

#include <map>

#include "host/collect/mpmd.h"
#include "target/base/text.h"

namespace xprof {
namespace {

using LauncherVariables = std::map<std::string, std::string>;

int64_t RankNumberIn(LauncherVariables variables, const LauncherVariables& inherited = {}) {
  variables.insert(inherited.begin(), inherited.end());
  return RankIn([&](const char* name) { return variables[name]; }).number;
}

const LauncherVariables kSrunShell = {{"SLURM_STEP_ID", "0"},
                                      {"SLURM_PROCID", "0"},
                                      {"SLURM_STEP_NUM_TASKS", "4"},
                                      {"SLURM_PTY_PORT", "40001"},
                                      {"PMIX_RANK", "0"}};

TEST(Ranks, AShellFromSlurmIsNoRank) {
  EXPECT_EQ(RankNumberIn(kSrunShell), -1);
  EXPECT_EQ(RankNumberIn({{"SLURM_STEP_ID", "4294967290"}, {"SLURM_PROCID", "0"}}), -1);  // salloc
  EXPECT_EQ(RankNumberIn({{"SLURM_PROCID", "0"}}), -1);                                   // sbatch
  EXPECT_EQ(RankNumberIn({{"SLURM_STEP_ID", "0"}, {"SLURM_PROCID", "0"}}), 0);
}

TEST(Ranks, ALauncherInThatShellStillMakesRanks) {
  EXPECT_EQ(RankNumberIn({{"OMPI_COMM_WORLD_RANK", "0"}}, kSrunShell), 0);
  EXPECT_EQ(RankNumberIn({{"PMI_RANK", "2"}, {"MPI_LOCALNRANKS", "4"}}, kSrunShell), 2);
  EXPECT_EQ(RankNumberIn({{"SLURM_PROCID", "3"}, {"PMIX_RANK", "3"}}, kSrunShell), 3);
  EXPECT_EQ(RankNumberIn({{"SLURM_TASK_PID", std::to_string(getpid())}}, kSrunShell), 0);
}

std::optional<RankRange> HydraPart(const std::string& command, int64_t rank, uint32_t count) {
  return PartInHydraCommand(Split(command, ' '), {rank, count});
}

TEST(LaunchInParts, OpenMpiListsTheSizes) {
  EXPECT_EQ(PartInSizeList("3 2 1", {4, 6}), (RankRange{3, 2}));
  EXPECT_EQ(PartInSizeList("3 2 1", {0, 6}), (RankRange{0, 3}));
  EXPECT_EQ(PartInSizeList("6", {4, 6}), std::nullopt);
}

TEST(LaunchInParts, HydrasCommandGivesTheSizes) {
  EXPECT_EQ(HydraPart("mpiexec -n 2 a -n 9 : b : -np 3 xprof a", 4, 6), (RankRange{3, 3}));
  EXPECT_EQ(HydraPart("mpiexec -n 2 a : xprof a", 2, 3), (RankRange{2, 1}));
  EXPECT_EQ(HydraPart("mpiexec -n 4 xprof a", 2, 4), std::nullopt);
}

TEST(LaunchInParts, ARankThatCannotTellSpeaksForItself) {
  EXPECT_EQ(HydraPart("mpiexec -configfile parts", 2, 4), (RankRange{2, 1}));
  EXPECT_EQ(HydraPart("mpiexec -n 2 a : b -n 5", 2, 3), (RankRange{2, 1}));
}

}  // namespace
}  // namespace xprof
