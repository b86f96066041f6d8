#include "target/agent/old_agents.h"

#include <gmock/gmock.h>
#include <utime.h>

#include "tests/unit/target/agent/test_directory.h"

namespace xprof {
namespace {

class OldAgentsTest : public testing::Test {
 protected:
  void SetLastUse(const std::string& name, int minutes_ago) {
    const time_t then = time(nullptr) - 60 * minutes_ago;
    const utimbuf times{then, then};
    ASSERT_EQ(utime(files_.PathOf(name).c_str(), &times), 0);
  }

  void Install(const std::string& name, int minutes_ago) {
    files_.Add(name);
    SetLastUse(name, minutes_ago);
  }

  void InstallFour(const std::string& prefix, int minutes_ago) {
    for (const char* hash : {"a", "b", "c", "d"}) Install(prefix + hash, minutes_ago);
  }

  bool Exists(const std::string& name) const { return std::filesystem::exists(files_.PathOf(name)); }

  const AgentTestDirectory files_;
};

TEST_F(OldAgentsTest, TheLastFourStayHoweverOldTheyAre) {
  InstallFour("agent-", /*minutes_ago=*/1000);
  Install("agent-e", /*minutes_ago=*/2000);
  RemoveOldAgents(files_.path());
  for (const char* name : {"agent-a", "agent-b", "agent-c", "agent-d"}) EXPECT_TRUE(Exists(name)) << name;
  EXPECT_FALSE(Exists("agent-e"));
}

TEST_F(OldAgentsTest, OneThatWasUsedInTheLastHourStays) {
  InstallFour("agent-", /*minutes_ago=*/1);
  Install("agent-e", /*minutes_ago=*/55);
  Install("agent-f", /*minutes_ago=*/65);
  RemoveOldAgents(files_.path());
  EXPECT_TRUE(Exists("agent-e"));
  EXPECT_FALSE(Exists("agent-f"));
}

TEST_F(OldAgentsTest, OneThatIsInUseStaysAndSoDoOtherFiles) {
  InstallFour("agent-", /*minutes_ago=*/1);
  files_.Add("agent-e");
  const UniqueFd in_use = MarkInUse(files_.PathOf("agent-e"));
  SetLastUse("agent-e", /*minutes_ago=*/2000);
  Install("agent-notes", /*minutes_ago=*/2000);
  RemoveOldAgents(files_.path());
  EXPECT_TRUE(Exists("agent-e"));
  EXPECT_TRUE(Exists("agent-notes"));
}

TEST_F(OldAgentsTest, AnOldDirectoryOfTracersGoesWithItsFiles) {
  InstallFour("tracers-", /*minutes_ago=*/1);
  files_.Add("tracers-e/tracer.so");
  SetLastUse("tracers-e", /*minutes_ago=*/2000);
  RemoveOldAgents(files_.path());
  EXPECT_FALSE(Exists("tracers-e"));
}

}  // namespace
}  // namespace xprof
