#include "target/system/proc_files.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

namespace xprof {
namespace {

using testing::ElementsAre;

TEST(ProcFiles, AFieldIsFoundByItsWholeName) {
  const std::string status = "Name:\tPid: 1\nTracerPid:\t7\nPidfd:\t8\nPid:\t42\nmodel name\t: Some CPU";
  EXPECT_EQ(FieldOf(status, "Pid"), "42");
  EXPECT_EQ(FieldOf(status, "model name"), "Some CPU");
  EXPECT_EQ(FieldOf(status, "model"), "");
}

TEST(ProcFiles, AProcessNameMayLookLikeOtherFields) {
  const std::vector<std::string> fields = ParseStatFields("12 (a) R 9 (b) S 34 12 12 0 -1 4194304");
  EXPECT_EQ(fields[kStatName], "a) R 9 (b");
  EXPECT_EQ(fields[kStatState], "S");
  EXPECT_EQ(fields[kStatParent], "34");
  EXPECT_EQ(fields[kStatFlags], "4194304");
  EXPECT_TRUE(ParseStatFields("").empty());
}

TEST(ProcFiles, SignalSetsCountFromSignalOne) {
  EXPECT_EQ(SignalSetOf("SigIgn:\t0000000000001002\n", "SigIgn"), SignalBit(SIGINT) | SignalBit(SIGPIPE));
}

TEST(ProcFiles, CpuListsHaveRanges) {
  EXPECT_THAT(ParseCpuList("0-2,8,10-11\n"), ElementsAre(0, 1, 2, 8, 10, 11));
}

TEST(ProcFiles, OnlyExecutableMappingsAreKeptWithTheirWholePaths) {
  const std::vector<Mapping> mappings = ParseExecutableMappings(
      "1000-2000 r--p 00000000 fe:00 77      /opt/my app (deleted)\n"
      "2000-5000 r-xp 00001000 fe:00 77      /opt/my app (deleted)\n"
      "7000-8000 rwxp 00000000 00:00 0 \n");
  ASSERT_EQ(mappings.size(), 2u);
  EXPECT_EQ(mappings[0].start, 0x2000u);
  EXPECT_EQ(mappings[0].end, 0x5000u);
  EXPECT_EQ(mappings[0].file_offset, 0x1000u);
  EXPECT_EQ(mappings[0].inode, 77u);
  EXPECT_EQ(mappings[0].path, "/opt/my app (deleted)");
  EXPECT_EQ(mappings[1].path, "");
}

}  // namespace
}  // namespace xprof
