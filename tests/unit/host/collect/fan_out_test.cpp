#include "host/collect/fan_out.h"

#include <gtest/gtest.h>

namespace xprof {
namespace {

TEST(CollectionMembers, NoTargetMeansThisMachineUnderItsOwnName) {
  const std::vector<CollectionMember> members = MembersWithOnePlan({}, {});
  ASSERT_EQ(members.size(), 1U);
  EXPECT_FALSE(members[0].target.IsRemote());
  EXPECT_EQ(MembersWithOnePlan({.name = "mic0"}, {}).at(0).plan.request.host_name, "");
}

TEST(CollectionMembers, SeveralGoByTheUsersNamesAndOnlyTheFirstGetsStdin) {
  const std::vector<CollectionMember> members = MembersWithOnePlan({.name = "a,b", .ssh_config = "file"}, {});
  ASSERT_EQ(members.size(), 2U);
  EXPECT_TRUE(members[0].plan.takes_input);
  EXPECT_FALSE(members[1].plan.takes_input);
  EXPECT_EQ(members[1].target.name, "b");
  EXPECT_EQ(members[1].target.ssh_config, "file");
  EXPECT_EQ(members[1].plan.request.host_name, "b");
}

TEST(CollectionMembers, ThereAre256AtMost) {
  std::string names = "a";
  for (int count = 1; count < 256; ++count) names += ",a";
  EXPECT_EQ(MembersWithOnePlan({.name = names}, {}).size(), 256U);
  EXPECT_THROW(MembersWithOnePlan({.name = names + ",a"}, {}), Error);
}

}  // namespace
}  // namespace xprof
