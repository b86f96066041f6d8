// VTune's ways to start a program on a card.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/host/cli/command_line.h"

namespace xprof {
namespace {

using testing::ElementsAre;

TEST(LaunchStyle, UnderAKncTypeSshNamesTheCardAndItsCommand) {
  const Command command = ParseLine("-collect knc-hotspots /usr/bin/ssh mic0 ls -CF /usr");
  EXPECT_EQ(command.target.name, "mic0");
  EXPECT_EQ(command.target.ssh_command, "");
  EXPECT_THAT(command.words, ElementsAre("ls -CF /usr"));
  EXPECT_TRUE(command.plan.request.app.is_shell_command);
}

TEST(LaunchStyle, UnderOtherTypesSshIsTheApp) {
  const Command command = ParseLine("-collect hotspots ssh mic0 ls");
  EXPECT_FALSE(command.target.IsRemote());
  EXPECT_THAT(command.words, ElementsAre("ssh", "mic0", "ls"));
}

TEST(LaunchStyle, SshOptionsStandOnBothSidesOfTheHostAndShareDashes) {
  const Command command = ParseLine("-collect knc-hotspots ssh -qlroot mic0 -tp 2222 -F /dev/null ls");
  EXPECT_EQ(command.target.name, "root@mic0:2222");
  EXPECT_EQ(command.target.ssh_config, "/dev/null");
  EXPECT_EQ(command.target.ssh_command, "");
}

TEST(LaunchStyle, OtherSshOptionsGoToTheUsersClient) {
  EXPECT_EQ(ParseLine("-collect knc-hotspots ssh -Ki key mic0 ls").target.ssh_command, "ssh -K -i key");
}

TEST(LaunchStyle, SshNeedsACommand) {
  EXPECT_EQ(RefusalOf("-collect knc-hotspots ssh mic0 -p"),
            "the ssh command has nothing to run | write 'ssh CARD COMMAND'");
}

TEST(LaunchStyle, TheKnobNamesACardUnlessThereIsATarget) {
  EXPECT_EQ(ParseLine("-knob target-cards=1 app").target.name, "mic1");
  EXPECT_EQ(ParseLine("-knob target-cards=1 -target node app").target.name, "node");
}

TEST(LaunchStyle, OneStringGoesToTheShellOnlyUnderATargetSystem) {
  EXPECT_TRUE(ParseCommand({"-target-system", "ssh:node", "a; b"}).plan.request.app.is_shell_command);
  EXPECT_FALSE(ParseCommand({"-target-system", "ssh:node", "a b", "c"}).plan.request.app.is_shell_command);
  EXPECT_FALSE(ParseCommand({"-target", "node", "a; b"}).plan.request.app.is_shell_command);
}

}  // namespace
}  // namespace xprof
