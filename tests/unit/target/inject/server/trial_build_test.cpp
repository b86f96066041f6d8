#include "target/inject/server/trial_build.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <string>

#include "target/base/posix.h"

namespace xprof {
namespace {

// The probe program is a shell script.
TrialOutcome OutcomeOfScript(const std::string& script, uint32_t limit_seconds = 600) {
  const std::string path = testing::TempDir() + "xprof-trial-" + std::to_string(getpid());
  std::ofstream(path) << "#!/bin/sh\n" << script << "\n";
  chmod(path.c_str(), S_IRWXU);

  const Pipe open_connection;
  const TrialRequest trial{
      .working_dir = "/",
      .environment = {"PATH=/usr/bin:/bin", "XPROF_TRACE=agent:1", "POCL_KERNEL_CACHE=1"},
      .limit_seconds = limit_seconds};
  const TrialOutcome outcome = RunTrialBuild(path, trial, open_connection.read_end.get());
  wait(nullptr);  // For the supervisor, which the agent's main thread reaps.
  unlink(path.c_str());
  return outcome;
}

TEST(SupervisedTrial, TheProgressTellsTheOutcome) {
  EXPECT_EQ(OutcomeOfScript("printf SB"), TrialOutcome::kBuilds);
  EXPECT_EQ(OutcomeOfScript("printf SF"), TrialOutcome::kFails);
}

TEST(SupervisedTrial, AnEndIsACrashOnlyOnceTheCompilerHasStarted) {
  EXPECT_EQ(OutcomeOfScript("printf S; exit 1"), TrialOutcome::kCrashes);
  EXPECT_EQ(OutcomeOfScript("exit 1"), TrialOutcome::kNotTried);
}

TEST(SupervisedTrial, ACompilerThatHangsIsEnded) {
  EXPECT_EQ(OutcomeOfScript("printf S; sleep 600", /*limit_seconds=*/0), TrialOutcome::kHangs);
}

TEST(SupervisedTrial, ItIsNotTracedAndFillsNoCache) {
  EXPECT_EQ(OutcomeOfScript(R"([ "$XPROF_TRACE,$POCL_KERNEL_CACHE" = ,0 ] && printf B)"),
            TrialOutcome::kBuilds);
}

// The script's parent is the supervisor.
TEST(SupervisedTrial, NoDescriptorOfTheAgentIsKeptOpen) {
  const UniqueFd agents_file(open("/dev/zero", O_RDONLY));
  ASSERT_TRUE(agents_file);
  const std::string script = R"(
      files=$(ls -l /proc/$PPID/fd /proc/$$/fd) || exit
      case $files in */dev/zero*) printf F ;; *) printf B ;; esac)";
  EXPECT_EQ(OutcomeOfScript(script), TrialOutcome::kBuilds);
}

}  // namespace
}  // namespace xprof
