#include "target/agent/app_command.h"

#include <gmock/gmock.h>

#include "tests/unit/target/agent/test_directory.h"

namespace xprof {
namespace {

class AppCommandTest : public testing::Test {
 protected:
  AppCommand Resolve(const std::string& program, const std::string& search_path) {
    app_.argv = {program, "argument"};
    app_.environment.push_back("PATH=" + search_path);
    return ResolveCommand(app_, scratch_);
  }

  const AgentTestDirectory files_;
  const Scratch scratch_{"/private"};
  const std::string two_directories_ = files_.PathOf("first") + ":" + files_.PathOf("second");
  AppSpec app_;
};

TEST_F(AppCommandTest, TheFirstProgramInTheAppsOwnPathWins) {
  const std::string first = files_.Add("first/tool");
  files_.Add("second/tool");
  const AppCommand command = Resolve("tool", two_directories_);
  EXPECT_EQ(command.path, first);
  EXPECT_THAT(command.argv, testing::ElementsAre("tool", "argument"));
}

TEST_F(AppCommandTest, AFileThatCanRunIsPreferredToAnEarlierOneThatCannot) {
  files_.Add("first/tool", AgentTestDirectory::kNotRunnable);
  const std::string second = files_.Add("second/tool");
  EXPECT_EQ(Resolve("tool", two_directories_).path, second);
}

TEST_F(AppCommandTest, AFileThatCannotRunIsTakenSoThatTheErrorCanSayWhy) {
  const std::string first = files_.Add("first/tool", AgentTestDirectory::kNotRunnable);
  files_.Add("second/tool", AgentTestDirectory::kNotRunnable);
  EXPECT_EQ(Resolve("tool", two_directories_).path, first);
}

TEST_F(AppCommandTest, ADirectoryCountsOnlyWhenItIsNamedByItsPath) {
  files_.Add("first/tool/inside");
  EXPECT_EQ(Resolve("tool", two_directories_).path, "");
  EXPECT_EQ(Resolve(files_.PathOf("first/tool"), "").path, files_.PathOf("first/tool"));
}

TEST_F(AppCommandTest, AnEmptyPartOfThePathMeansTheWorkingDirectory) {
  const std::string tool = files_.Add("tool");
  app_.working_dir = files_.path();
  EXPECT_EQ(Resolve("tool", "/no/such/directory:").path, tool);
  EXPECT_EQ(Resolve("tool", "/no/such/directory").path, "");
}

TEST_F(AppCommandTest, ARelativePathStartsInTheAppsWorkingDirectory) {
  const std::string tool = files_.Add("bin/tool");
  app_.working_dir = files_.path();
  const AppCommand command = Resolve("./bin/tool", "");
  EXPECT_EQ(command.path, tool);
  EXPECT_EQ(VariableOf(command, "PWD"), files_.path());
}

TEST_F(AppCommandTest, AnUploadedAppRunsFromTheScratchDirectoryAndFindsItsLibrariesLast) {
  app_.uploaded = true;
  app_.environment = {"LD_LIBRARY_PATH=/own"};
  const AppCommand command = Resolve("build/tool", "");
  EXPECT_THAT(command.path, testing::MatchesRegex("/private/run-[-0-9]+/bin/tool"));
  EXPECT_EQ(command.argv[0], command.path);
  EXPECT_THAT(VariableOf(command, "LD_LIBRARY_PATH"), testing::MatchesRegex("/own:/private/run-[-0-9]+/lib"));
}

TEST(AppEnvironment, AVariableIsReplacedWithoutTouchingOneWhoseNameIsLonger) {
  AppCommand command;
  command.environment = {"A=old", "AB=kept", "A=older"};
  SetVariable(command, "A", "x=y");
  EXPECT_THAT(command.environment, testing::UnorderedElementsAre("AB=kept", "A=x=y"));
  EXPECT_EQ(VariableOf(command, "A"), "x=y");
}

TEST(AppEnvironment, AListGetsNoEmptyFirstItem) {
  AppCommand command;
  AppendToVariable(command, "LIST", "one");
  AppendToVariable(command, "LIST", "two");
  EXPECT_EQ(VariableOf(command, "LIST"), "one:two");
}

}  // namespace
}  // namespace xprof
