#include "drivers/files/early_holds.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace xprof {
namespace {

// The files are in the working directory, whose disk may be held.
class EarlyHoldsTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  Mapping WriteAndMap() {
    std::ofstream(path_) << "first";
    struct stat status {};
    EXPECT_EQ(stat(path_.c_str(), &status), 0);
    return {.start = 0x1000, .end = 0x2000, .inode = status.st_ino, .path = path_};
  }

  // No such process exists, as if it had ended.
  static constexpr TaskId kEndedTask{INT32_MAX, INT32_MAX};

  const std::string path_ = std::filesystem::current_path() / ("early-" + std::to_string(getpid()));
  EarlyHolds holds_;
  FileOrigin origin_;
};

TEST_F(EarlyHoldsTest, AFileThatIsDeletedBeforeTheRecorderGetsToItIsFound) {
  Mapping mapping = WriteAndMap();
  const uint64_t mapped_ns = NowNs();
  holds_.Hold(mapped_ns, kEndedTask, mapping);
  std::filesystem::remove(path_);
  EXPECT_EQ(FindOrigin(mapped_ns, kEndedTask, mapping, origin_), FileLoss::kGone);

  const UniqueFd held = holds_.Take(mapped_ns, mapping);
  ASSERT_EQ(FindOrigin(mapped_ns, kEndedTask, mapping, origin_), FileLoss::kNone);
  EXPECT_EQ(origin_.Open().file->size(), 5U);
}

TEST_F(EarlyHoldsTest, AFileThatIsOverwrittenMeanwhileIsNotTaken) {
  Mapping mapping = WriteAndMap();
  const uint64_t mapped_ns = NowNs();
  holds_.Hold(mapped_ns, kEndedTask, mapping);
  std::ofstream(path_) << "second";
  std::filesystem::last_write_time(path_, std::filesystem::file_time_type::clock::now());
  std::filesystem::remove(path_);

  const UniqueFd held = holds_.Take(mapped_ns, mapping);
  EXPECT_TRUE(held);
  EXPECT_EQ(FindOrigin(mapped_ns, kEndedTask, mapping, origin_), FileLoss::kGone);
}

TEST_F(EarlyHoldsTest, AFileThatIsNewerThanTheMappingIsNotHeld) {
  const uint64_t mapped_ns = NowNs() - kSecond;
  Mapping mapping = WriteAndMap();
  holds_.Hold(mapped_ns, kEndedTask, mapping);
  EXPECT_FALSE(holds_.Take(mapped_ns, mapping));
}

TEST_F(EarlyHoldsTest, TheirNumberIsBounded) {
  Mapping mapping = WriteAndMap();
  const uint64_t first_ns = NowNs();
  for (uint64_t index = 0; index <= EarlyHolds::kMostFiles; ++index)
    holds_.Hold(first_ns + index, kEndedTask, mapping);
  EXPECT_TRUE(holds_.Take(first_ns + EarlyHolds::kMostFiles - 1, mapping));
  EXPECT_FALSE(holds_.Take(first_ns + EarlyHolds::kMostFiles, mapping));
}

}  // namespace
}  // namespace xprof
