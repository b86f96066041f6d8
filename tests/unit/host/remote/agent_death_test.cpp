#include "host/remote/agent_death.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

namespace xprof {
namespace {

using testing::HasSubstr;

TEST(DeathOfAgent, AnAbortIsABugUnlessItsWordsSayOtherwise) {
  const Error bug = ExplainAgentDeath("mic0", 128 + SIGABRT, "'a < b' does not hold\n");
  EXPECT_STREQ(bug.what(),
               "the agent was killed by SIGABRT (abort) on mic0, after it said \"'a < b' does not hold\"");
  EXPECT_THAT(bug.remedy(), HasSubstr("bug in xprof"));
  EXPECT_THAT(ExplainAgentDeath("mic0", 128 + SIGABRT, "what():  std::bad_alloc").remedy(),
              HasSubstr("ulimit -v"));
  EXPECT_THAT(ExplainAgentDeath("mic0", 128 + SIGABRT, "FATAL: kernel too old").remedy(),
              HasSubstr("C library"));
}

TEST(DeathOfAgent, AnyStatusIsTold) {
  EXPECT_STREQ(ExplainAgentDeath("mic0", 2, "").what(), "the agent exited with status 2 on mic0");
  EXPECT_STREQ(ExplainAgentDeath("mic0", 128 + SIGTERM, "").what(),
               "the agent was killed by signal 15 on mic0");
}

TEST(DeathOfAgent, AServerNamesTheSignal) {
  EXPECT_EQ(StatusOfSignal("KILL"), 137);
  EXPECT_FALSE(StatusOfSignal("SIG@openssh.com"));
}

}  // namespace
}  // namespace xprof
