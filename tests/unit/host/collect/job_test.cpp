#include "host/collect/job.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <map>

#include "host/base/error.h"

namespace xprof {
namespace {

// Starts outside any job, even if the tests themselves run in one.
// NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs while a test changes the environment.
class JobDetection : public testing::Test {
 protected:
  JobDetection() {
    for (const char* name :
         {"SLURM_JOB_ID", "SLURM_STEP_ID", "PBS_JOBID", "LSB_JOBID", "PMIX_NAMESPACE", "PMIX_RANK",
          "PMI_RANK", "PMI_ID", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "FLUX_JOB_ID",
          "FLUX_ENCLOSING_ID", "PALS_APID", "ALPS_APP_ID", "MPIRUN_ID"}) {
      const char* value = std::getenv(name);
      saved_[name] = value != nullptr ? std::optional<std::string>(value) : std::nullopt;
      unsetenv(name);
    }
  }

  ~JobDetection() override {
    for (const auto& [name, value] : saved_) {
      unsetenv(name.c_str());
      if (value) Set(name, *value);
    }
  }

  static void Set(const std::string& name, const std::string& value) {
    setenv(name.c_str(), value.c_str(), /*replace=*/1);
  }

  static std::optional<MpiJob> JobOfRank(const char* rank, const char* size, const char* job) {
    Set("OMPI_COMM_WORLD_RANK", rank);
    Set("OMPI_COMM_WORLD_SIZE", size);
    Set("PMIX_NAMESPACE", job);
    return FindMpiJob();
  }

  std::map<std::string, std::optional<std::string>> saved_;
};
// NOLINTEND(concurrency-mt-unsafe)

TEST_F(JobDetection, NeitherAShellNorASingleRankIsAJob) {
  EXPECT_FALSE(FindMpiJob());
  EXPECT_FALSE(JobOfRank("0", "1", "a"));
}

TEST_F(JobDetection, TheRanksOfAJobShareAKeyThatNoOtherJobHas) {
  EXPECT_EQ(JobOfRank("0", "2", "a").value().key, JobOfRank("1", "2", "a").value().key);
  EXPECT_NE(JobOfRank("0", "2", "a").value().key, JobOfRank("0", "2", "b").value().key);
}

TEST_F(JobDetection, ASlurmStepCountsOnlyWhenTheLauncherGivesNoId) {
  const std::string on_first_host = JobOfRank("0", "2", "a").value().key;
  const std::string without_id = JobOfRank("0", "2", "").value().key;
  Set("SLURM_STEP_ID", "3");
  EXPECT_EQ(JobOfRank("1", "2", "a").value().key, on_first_host);
  EXPECT_NE(JobOfRank("1", "2", "").value().key, without_id);
}

TEST_F(JobDetection, EachLaunchersIdTellsItsJobsApart) {
  // From the outermost to the innermost, so that each must win over those before it.
  for (const char* name :
       {"PBS_JOBID", "ALPS_APP_ID", "PALS_APID", "FLUX_JOB_ID", "FLUX_ENCLOSING_ID", "MPIRUN_ID"}) {
    Set(name, "1");
    const std::string first = JobOfRank("0", "2", "").value().key;
    EXPECT_EQ(JobOfRank("1", "2", "").value().key, first) << name;
    Set(name, "2");
    EXPECT_NE(JobOfRank("0", "2", "").value().key, first) << name;
  }
}

TEST_F(JobDetection, RanksThatWereStartedThroughSshLackTheBatchIdAndStillShareTheKey) {
  const std::string through_ssh = JobOfRank("1", "2", "a").value().key;
  Set("PBS_JOBID", "7.server");
  Set("PALS_APID", "of-the-daemons");
  EXPECT_EQ(JobOfRank("0", "2", "a").value().key, through_ssh);
}

TEST_F(JobDetection, TheIdIsTheBatchSystemsOrElseTheLaunchers) {
  for (const char* name : {"ALPS_APP_ID", "PALS_APID", "FLUX_ENCLOSING_ID", "FLUX_JOB_ID", "PBS_JOBID"}) {
    Set(name, name);
    EXPECT_EQ(WithJobId("{jobid}"), name);
  }
}

TEST_F(JobDetection, TheBatchIdFillsEveryFieldAndCannotLeaveTheDirectory) {
  Set("PBS_JOBID", "7/{jobid}");
  EXPECT_EQ(WithJobId("r{jobid}-{jobid}"), "r7__jobid}-7__jobid}");
  Set("SLURM_JOB_ID", "12");
  EXPECT_EQ(WithJobId("r{jobid}"), "r12");
}

TEST_F(JobDetection, WithoutABatchSystemTheIdIsTheMpiJobsKey) {
  EXPECT_EQ(WithJobId("r@@@"), "r@@@");
  EXPECT_THROW(WithJobId("r{jobid}"), Error);
  const std::string key = JobOfRank("0", "2", "a").value().key;
  EXPECT_EQ(WithJobId("r{jobid}"), "r" + key);
}

}  // namespace
}  // namespace xprof
