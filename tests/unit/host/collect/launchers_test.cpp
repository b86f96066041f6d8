#include <gtest/gtest.h>

#include <map>
#include <tuple>

#include "host/collect/mpmd.h"
#include "host/collect/pals.h"
#include "target/base/bytes.h"
#include "target/base/text.h"

namespace xprof {
namespace {

using LauncherVariables = std::map<std::string, std::string>;

// The number, the count and the count on this host.
using RankNumbers = std::tuple<int64_t, uint32_t, uint32_t>;

RankNumbers RankNumbersIn(LauncherVariables variables, const LauncherVariables& inherited = {}) {
  variables.insert(inherited.begin(), inherited.end());
  const Rank rank = RankIn([&](const char* name) { return variables[name]; });
  return {rank.number, rank.count, rank.local_count};
}

int64_t RankNumberIn(const LauncherVariables& variables, const LauncherVariables& inherited = {}) {
  return std::get<0>(RankNumbersIn(variables, inherited));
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

// What each launcher gives to rank 5 of 8, with 2 ranks on a host.
const LauncherVariables kRankOfMpirunRsh = {{"PMI_ID", "5"},
                                            {"MV2_COMM_WORLD_RANK", "5"},
                                            {"MV2_COMM_WORLD_SIZE", "8"},
                                            {"MV2_COMM_WORLD_LOCAL_SIZE", "2"}};
const LauncherVariables kRankOfHydra = {{"PMI_RANK", "5"}, {"PMI_SIZE", "8"}, {"MPI_LOCALNRANKS", "2"}};
const LauncherVariables kRankOfFlux = {{"FLUX_TASK_RANK", "5"}, {"FLUX_JOB_SIZE", "8"}};
const LauncherVariables kRankOfPals = {{"PALS_RANKID", "5"}, {"PALS_LOCAL_SIZE", "2"}, {"PMIX_RANK", "5"}};

TEST(Ranks, EachLauncherTellsWhatItKnows) {
  EXPECT_EQ(RankNumbersIn(kRankOfMpirunRsh), RankNumbers(5, 8, 2));
  EXPECT_EQ(RankNumbersIn({{"MVP_COMM_WORLD_RANK", "5"}, {"MVP_COMM_WORLD_SIZE", "8"}}),
            RankNumbers(5, 8, 0));
  EXPECT_EQ(RankNumbersIn(kRankOfHydra), RankNumbers(5, 8, 2));
  EXPECT_EQ(RankNumbersIn(kRankOfFlux), RankNumbers(5, 8, 0));
  EXPECT_EQ(RankNumbersIn(kRankOfPals), RankNumbers(5, 0, 2));
  EXPECT_EQ(RankNumbersIn({{"PMI_SIZE", "8"}}, kRankOfPals), RankNumbers(5, 8, 2));
  EXPECT_EQ(RankNumbersIn({{"ALPS_APP_PE", "5"}}), RankNumbers(5, 0, 0));
}

TEST(Ranks, AnOuterLaunchersNumbersAreNotMixedIn) {
  // It has started the inner one's daemons, one on each of 4 hosts.
  const LauncherVariables step = {{"SLURM_STEP_ID", "1"},
                                  {"SLURM_PROCID", "2"},
                                  {"SLURM_STEP_NUM_TASKS", "4"},
                                  {"SLURM_STEP_TASKS_PER_NODE", "1(x4)"},
                                  {"PMIX_RANK", "2"},
                                  {"PALS_RANKID", "2"}};
  for (const LauncherVariables& outer : {step, kSrunShell}) {
    for (const LauncherVariables& inner : {kRankOfMpirunRsh, kRankOfHydra, kRankOfFlux, kRankOfPals}) {
      EXPECT_EQ(RankNumbersIn(inner, outer), RankNumbersIn(inner));
    }
  }
  EXPECT_EQ(RankNumbersIn(kRankOfHydra, {{"FLUX_TASK_RANK", "0"}, {"FLUX_JOB_SIZE", "1"}}),
            RankNumbers(5, 8, 2));
  EXPECT_EQ(RankNumbersIn(kRankOfPals, {{"PMI_SIZE", "1"}}), RankNumbers(5, 0, 2));
}

TEST(Ranks, SlurmsPluginsForCrayMakeNoRankOfItsShell) {
  const LauncherVariables of_plugins = {{"PALS_RANKID", "0"},
                                        {"ALPS_APP_PE", "0"},
                                        {"PMI_RANK", "0"},
                                        {"PMI_SIZE", "4"},
                                        {"PMI_LOCAL_SIZE", "2"}};
  EXPECT_EQ(RankNumberIn(of_plugins, kSrunShell), -1);
  EXPECT_EQ(RankNumbersIn(of_plugins, {{"SLURM_STEP_ID", "0"}}), RankNumbers(0, 4, 2));
}

TEST(Ranks, TheTasksOfPbsdshAreRanksAndTheJobScriptIsNone) {
  EXPECT_EQ(RankNumberIn({{"PBS_VNODENUM", "0"}, {"PBS_TASKNUM", "1"}}), -1);
  EXPECT_EQ(RankNumberIn({{"PBS_VNODENUM", "0"}, {"PBS_TASKNUM", "2"}}), 0);
  EXPECT_EQ(RankNumberIn({{"PBS_VNODENUM", "3"}, {"PBS_TASKNUM", "5"}}), 3);
  // OpenPBS numbers only the hosts.
  EXPECT_EQ(RankNumberIn({{"PBS_NODENUM", "1"}, {"PBS_TASKNUM", "00000002"}}), -1);
}

// The header of version 1 is 17 words of 64 bits, and a rank's entry has 12 bytes.
std::string ApinfoFile(uint64_t rank_count, size_t bytes_of_ranks) {
  constexpr uint64_t kHeaderBytes = 136;
  std::string file;
  for (const uint64_t word :
       std::initializer_list<uint64_t>{1, kHeaderBytes + bytes_of_ranks, 52, kHeaderBytes, 0, 12,
                                       kHeaderBytes, 0, 12, kHeaderBytes, rank_count}) {
    AppendFixed(file, word);
  }
  file.resize(kHeaderBytes + bytes_of_ranks);
  return file;
}

TEST(Pals, ItsFileHasTheSizeOfTheJob) { EXPECT_EQ(RankCountInApinfo(MemorySource(ApinfoFile(8, 96))), 8U); }

TEST(Pals, AFileOfAnotherLayoutGivesNoSize) {
  EXPECT_EQ(RankCountInApinfo(MemorySource(ApinfoFile(9, 96))), 0U);
  EXPECT_EQ(RankCountInApinfo(MemorySource(std::string(8, '\0') + ApinfoFile(8, 96))), 0U);
  EXPECT_EQ(RankCountInApinfo(MemorySource("short")), 0U);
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
