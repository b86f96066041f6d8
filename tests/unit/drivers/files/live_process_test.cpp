#include "drivers/files/live_process.h"

#include <gtest/gtest.h>

namespace xprof {
namespace {

TEST(MemoryAreas, AreReadFromTheLinesOfTheMapsFile) {
  const std::vector<MemoryArea> areas = ParseMemoryAreas(
      "1000-2000 r-xp 00003000 08:01 42        /my dir/app (deleted)\n"
      "nonsense\n"
      "5000-6000 rw-s 00000000 00:00 0 \n");
  ASSERT_EQ(areas.size(), 2U);
  EXPECT_EQ(areas[0].mapping.path, "/my dir/app");
  EXPECT_EQ(areas[0].mapping.file_offset, 0x3000U);
  EXPECT_EQ(areas[0].mapping.inode, 42U);
  EXPECT_FALSE(areas[0].is_writable || areas[0].is_shared || areas[0].IsAnonymous());
  EXPECT_TRUE(areas[1].is_writable && areas[1].is_shared && areas[1].IsAnonymous());

  EXPECT_EQ(AreaAt(areas, 0x1fff), &areas[0]);
  EXPECT_EQ(AreaAt(areas, 0x2000), nullptr);
  EXPECT_EQ(AreaAt(areas, 0x5000), &areas[1]);
}

TEST(MemoryAreas, ThoseOfDevicesAndOfTheKernelAreNotRead) {
  for (const char* path : {"", "/app", "[heap]", "/dev/zero", "/dev/shm/x", "[anon:jit]"}) {
    EXPECT_TRUE(MemoryArea{.mapping = {.path = path}}.IsOrdinaryMemory()) << path;
  }
  for (const char* path : {"/dev/dri/card0", "/sys/bus/pci/resource0", "[vvar]", "anon_inode:i915.gem"}) {
    EXPECT_FALSE(MemoryArea{.mapping = {.path = path}}.IsOrdinaryMemory()) << path;
  }
}

}  // namespace
}  // namespace xprof
