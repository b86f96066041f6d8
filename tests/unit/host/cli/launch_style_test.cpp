// The ways to say what is profiled, and where.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/host/cli/command_line.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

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

TEST(LaunchStyle, RunsaKncTakesAnSshCommandToo) {
  EXPECT_EQ(ParseLine("-collect-with runsa-knc ssh mic1 ls").target.name, "mic1");
}

TEST(WholeSystem, ADurationWithNoAppAsksForIt) {
  EXPECT_TRUE(ParseLine("-target mic0 -duration 1").plan.request.scope.is_whole_system);
  EXPECT_TRUE(ParseLine("-duration unlimited").plan.request.scope.is_whole_system);
  EXPECT_FALSE(ParseLine("-duration 1 app").plan.request.scope.is_whole_system);
  EXPECT_FALSE(ParseLine("-duration 1 -target-pid 7").plan.request.scope.is_whole_system);
}

TEST(WholeSystem, SystemOverviewAsksForItWithOrWithoutAnApp) {
  EXPECT_TRUE(ParseLine("-collect system-overview app").plan.request.scope.is_whole_system);
  EXPECT_TRUE(ParseLine("-collect system-overview").plan.request.scope.is_whole_system);
}

TEST(WholeSystem, UnderACardsTypeItIsTheFirstCardUnlessAnotherIsNamed) {
  EXPECT_EQ(ParseLine("-collect knc-hotspots -duration 1").target.name, "mic0");
  EXPECT_EQ(ParseLine("-collect knc-hotspots -knob target-cards=1 -duration 1").target.name, "mic1");
  EXPECT_EQ(ParseLine("-collect knc-hotspots -target node -duration 1").target.name, "node");
  EXPECT_EQ(ParseLine("-collect hotspots -duration 1").target.name, "");
}

TEST(OffloadTargets, AddUpAndLeaveTheAppHere) {
  const Command command = ParseLine("-offload-target mic0,me@mic1:22 -offload-target mic2 app");
  EXPECT_EQ(command.offload_targets.name, "mic0,me@mic1:22,mic2");
  EXPECT_FALSE(command.target.IsRemote());
}

TEST(OffloadTargets, GetTheOptionsOfTheLogin) {
  const Command command =
      ParseLine("-ssh-command rsh -offload-target mic0 -ssh-config /dev/null -target-tmp-dir /ram app");
  EXPECT_EQ(command.offload_targets.ssh_command, "rsh");
  EXPECT_EQ(command.offload_targets.ssh_config, "/dev/null");
  EXPECT_EQ(command.offload_targets.tmp_dir, "/ram");
  EXPECT_FALSE(command.target.IsRemote());
  EXPECT_EQ(command.target.tmp_dir, "");
  EXPECT_THAT(RefusalOf("-offload-target mic0 -ssh-config /no/such/file app"),
              StartsWith("cannot read the ssh_config"));
}

TEST(OffloadTargets, HostLaunchNamesThemInEachOfVtunesWays) {
  const auto targets_of = [](const std::string& card) {
    return ParseLine("-target-system=mic-host-launch" + card + " app").offload_targets.name;
  };
  EXPECT_EQ(targets_of(""), "mic0");
  EXPECT_EQ(targets_of(":1"), "mic1");
  EXPECT_EQ(targets_of(":0,1"), "mic0,mic1");
  EXPECT_EQ(targets_of(":mic1"), "mic1");
  EXPECT_EQ(targets_of(":node7-mic1"), "node7-mic1");
}

TEST(OffloadTargets, LeaveAnSshCommandAndAStringWithSpacesAsTheyAre) {
  const Command ssh =
      ParseLine("-collect knc-hotspots -knob target-cards=0 -target-system=mic-host-launch ssh mic0 ls");
  EXPECT_FALSE(ssh.target.IsRemote());
  EXPECT_THAT(ssh.words, ElementsAre("ssh", "mic0", "ls"));
  EXPECT_FALSE(ParseCommand({"-target-system=mic-host-launch", "my app"}).plan.request.app.is_shell_command);
}

TEST(OffloadTargets, WithNothingToDoHereAreOrdinaryTargets) {
  for (const char* rest : {"-duration 1", "-target-info", "-knob event-config=? app"}) {
    const Command command = ParseLine(std::string("-target-system=mic-host-launch:1 ") + rest);
    EXPECT_FALSE(command.Offloads()) << rest;
    EXPECT_EQ(command.target.name, "mic1") << rest;
  }
  EXPECT_TRUE(ParseLine("-offload-target mic0 -target-pid 7").Offloads());
  EXPECT_TRUE(ParseLine("-offload-target mic0 -self-test").Offloads());
}

TEST(OffloadTargets, WhatMakesNoSenseIsRefused) {
  const auto runs_here = StartsWith("with an offload target the app runs on this machine");
  EXPECT_THAT(RefusalOf("-target node -offload-target mic0 app"), runs_here);
  EXPECT_THAT(RefusalOf("-offload-target mic0 -target-system=mic-native:0 app"), runs_here);
  EXPECT_THAT(RefusalOf("-offload-target mic0 -target-system=mic-host-launch:0 app"),
              StartsWith("the offload target mic0 is named twice"));
  EXPECT_THAT(RefusalOf("-offload-target mic0 -allow-multiple-runs app"),
              HasSubstr("drop -allow-multiple-runs"));
  EXPECT_THAT(RefusalOf("-offload-target mic0"), StartsWith("there is no app to profile"));
  EXPECT_THAT(RefusalOf("-offload-target mic0 -report summary"),
              StartsWith("-offload-target does not apply"));
  EXPECT_NE(RefusalOf("-offload-target mic0, app"), "");
  EXPECT_NE(RefusalOf("-offload-target -oProxyCommand=x app"), "");
}

}  // namespace
}  // namespace xprof
