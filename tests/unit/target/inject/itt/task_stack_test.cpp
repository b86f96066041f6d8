#include "target/inject/itt/task_stack.h"

#include <gtest/gtest.h>

namespace xprof::tracer {
namespace {

class IttNesting : public testing::Test {
 protected:
  static constexpr uint32_t kParent = 1;
  static constexpr uint32_t kChild = 2;

  void Begin(uint32_t site, uint32_t generation = kParent) {
    OpenIttTask* task = stack_.Push();
    if (task != nullptr) *task = {.site = site, .fork_generation = generation};
  }

  // The site that is recorded, or kNoSite.
  uint32_t End(uint32_t generation = kParent) {
    OpenIttTask task{};
    return stack_.Pop(generation, task) ? task.site : kNoSite;
  }

  IttTaskStack stack_;
};

TEST_F(IttNesting, TheInnermostTaskEndsFirst) {
  Begin(1);
  Begin(2);
  EXPECT_EQ(End(), 2u);
  Begin(3);
  EXPECT_EQ(End(), 3u);
  EXPECT_EQ(End(), 1u);
}

TEST_F(IttNesting, AnEndTooManyIsIgnored) {
  EXPECT_EQ(End(), kNoSite);
  Begin(1);
  EXPECT_EQ(End(), 1u);
}

TEST_F(IttNesting, TasksThatAreTooDeepDoNotEndTheOuterOnes) {
  for (uint32_t site = 1; site <= 252; ++site) Begin(site);
  EXPECT_EQ(End(), kNoSite);
  EXPECT_EQ(End(), kNoSite);
  for (uint32_t site = 250; site > 0; --site) ASSERT_EQ(End(), site);
  EXPECT_TRUE(stack_.empty());
}

TEST_F(IttNesting, AForkedChildRecordsOnlyTheTasksThatItBegan) {
  Begin(1, kParent);
  Begin(2, kChild);
  EXPECT_EQ(End(kChild), 2u);
  EXPECT_EQ(End(kChild), kNoSite);
}

TEST_F(IttNesting, AHandlersTaskLeavesAHalfBegunOneAlone) {
  OpenIttTask* interrupted = stack_.Push();
  interrupted->site = 1;
  Begin(2);
  EXPECT_EQ(End(), 2u);
  interrupted->fork_generation = kParent;
  EXPECT_EQ(End(), 1u);
}

}  // namespace
}  // namespace xprof::tracer
