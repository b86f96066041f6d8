#include "target/agent/launch_diagnosis.h"

#include <gmock/gmock.h>

#include <cerrno>

#include "tests/unit/target/agent/test_directory.h"

namespace xprof {
namespace {

class LaunchDiagnosisTest : public testing::Test {
 protected:
  Problem ExplainScript(const std::string& text, int error) {
    command_.path = files_.Add("script", AgentTestDirectory::kRunnable, text);
    return ExplainExecFailure(command_, error);
  }

  const AgentTestDirectory files_;
  AppCommand command_;
};

TEST_F(LaunchDiagnosisTest, AScriptsMissingInterpreterIsNamed) {
  EXPECT_THAT(ExplainScript("#! /no/python\nprint()\n", ENOENT).what,
              testing::EndsWith("its interpreter /no/python is missing"));
}

TEST_F(LaunchDiagnosisTest, AScriptWithWindowsLineEndsIsRecognised) {
  EXPECT_EQ(ExplainScript("#!/bin/sh\r\n", ENOENT).remedy, "convert it with dos2unix");
}

TEST_F(LaunchDiagnosisTest, ADirectoryIsNotTakenForAFileWithoutPermission) {
  command_.path = files_.path();
  EXPECT_THAT(ExplainExecFailure(command_, EACCES).what, testing::EndsWith("it is a directory"));
}

TEST_F(LaunchDiagnosisTest, AMissingProgramIsBlamedOnThePathOnlyIfItWasSearchedFor) {
  command_.argv = {"no-such-tool"};
  EXPECT_EQ(ExplainMissingApp(command_).what, "cannot start 'no-such-tool': no such program in PATH");
  command_.argv = {"./no-such-tool"};
  EXPECT_EQ(ExplainMissingApp(command_).what, "cannot start ./no-such-tool: no such file");
}

TEST_F(LaunchDiagnosisTest, NativeProgramsAndScriptsPassTheCheckOfTheArchitecture) {
  command_.path = "/proc/self/exe";
  EXPECT_EQ(CheckArchitecture(command_).what, "");
  command_.path = files_.Add("script", AgentTestDirectory::kRunnable, "#!/bin/sh\n");
  EXPECT_EQ(CheckArchitecture(command_).what, "");
}

}  // namespace
}  // namespace xprof
