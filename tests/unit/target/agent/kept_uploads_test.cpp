#include "target/agent/kept_uploads.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <string>

#include "target/base/content_hash.h"
#include "target/base/posix.h"
#include "tests/unit/target/agent/test_directory.h"

namespace xprof {
namespace {

class UploadsOnTarget : public testing::Test {
 protected:
  static constexpr uint64_t kBudgetBytes = 10;

  static std::string HashOf(const std::string& bytes) { return ContentHash(MemorySource(bytes)); }
  static std::string NameOfCopy(const std::string& bytes) { return "upload-" + HashOf(bytes); }

  // Time passes between any two uploads.
  void Upload(const std::string& bytes) const {
    for (const auto& entry : std::filesystem::directory_iterator(directory_.path())) {
      std::filesystem::last_write_time(entry, entry.last_write_time() - std::chrono::minutes(1));
    }
    kept_.KeepWithin(directory_.Add("run/app", AgentTestDirectory::kRunnable, bytes), kBudgetBytes);
  }

  bool Restores(const std::string& bytes) const {
    std::filesystem::remove(restored_);
    return kept_.Restore(HashOf(bytes), bytes.size(), restored_);
  }

  const AgentTestDirectory directory_;
  const std::string restored_ = directory_.PathOf("restored");
  const KeptUploads kept_{directory_.path()};
};

TEST_F(UploadsOnTarget, AKeptFileComesBackRunnable) {
  EXPECT_FALSE(Restores("one"));
  Upload("one");
  EXPECT_FALSE(Restores("two"));
  ASSERT_TRUE(Restores("one"));
  EXPECT_EQ(ReadSmallFile(restored_), "one");
  EXPECT_EQ(access(restored_.c_str(), X_OK), 0);
}

TEST_F(UploadsOnTarget, ARunCannotChangeTheCopy) {
  Upload("one");
  ASSERT_TRUE(Restores("one"));
  directory_.Add("restored", AgentTestDirectory::kRunnable, "changed");
  directory_.Add("run/app", AgentTestDirectory::kRunnable, "changed");
  EXPECT_TRUE(Restores("one"));
}

TEST_F(UploadsOnTarget, ADamagedCopyIsRemovedAndLeavesNoFileInTheWay) {
  Upload("one");
  const std::string copy = directory_.Add(NameOfCopy("one"), AgentTestDirectory::kNotRunnable, "onE");
  EXPECT_FALSE(Restores("one"));
  EXPECT_FALSE(std::filesystem::exists(copy));
  EXPECT_FALSE(std::filesystem::exists(restored_));
}

TEST_F(UploadsOnTarget, WhatWasUsedLongestAgoMakesWay) {
  Upload("aaaa");
  Upload("bbbb");
  Upload("more than the whole budget");
  ASSERT_TRUE(Restores("aaaa"));
  Upload("cccc");
  EXPECT_TRUE(Restores("aaaa"));
  EXPECT_FALSE(Restores("bbbb"));
  EXPECT_TRUE(Restores("cccc"));
  EXPECT_FALSE(Restores("more than the whole budget"));
}

TEST_F(UploadsOnTarget, AnUploadThatNeedsTheRoomGetsItButTheAgentStays) {
  const std::string agent = directory_.Add("agent-0123");
  Upload("one");
  EXPECT_FALSE(kept_.Restore(HashOf("huge"), uint64_t{1} << 62, restored_));
  EXPECT_FALSE(Restores("one"));
  EXPECT_TRUE(std::filesystem::exists(agent));
}

TEST(BudgetOfUploads, IsSmallWhereFilesTakeMemoryOrSpaceIsShort) {
  constexpr uint64_t kMiB = 1 << 20;
  EXPECT_EQ(UploadBudget({100000 * kMiB, /*memory_bytes=*/0}, /*kept_bytes=*/0), 1024 * kMiB);
  EXPECT_EQ(UploadBudget({7000 * kMiB, 8192 * kMiB}, /*kept_bytes=*/0), 256 * kMiB);
  EXPECT_EQ(UploadBudget({30 * kMiB, 8192 * kMiB}, 10 * kMiB), 10 * kMiB);
}

}  // namespace
}  // namespace xprof
