#include "drivers/files/elf_placement.h"

#include <gtest/gtest.h>

#include "tests/unit/drivers/files/small_library.h"

namespace xprof {
namespace {

TEST(ElfPlacement, CodeIsThePartOfTheAreaThatACodeSegmentCovers) {
  const ElfLayout layout = ReadElfLayout(MemorySource(small_library::File()));
  const ElfPlacement placement = ElfPlacement::Loaded(0x50000);
  const Mapping area{.start = 0x51800, .end = 0x60000};
  Mapping code;
  ASSERT_TRUE(FindCodeIn(layout, placement, area, 0x51900, code));
  EXPECT_EQ(code.start, 0x51800U);
  EXPECT_EQ(code.end, 0x52000U);
  EXPECT_EQ(code.file_offset, 0x1800U);
  EXPECT_FALSE(FindCodeIn(layout, placement, area, 0x53000, code));  // That is data.
}

TEST(ElfPlacement, TheStartOfAnAreaStandsForAnyCodeInIt) {
  const ElfLayout layout = ReadElfLayout(MemorySource(small_library::File()));
  Mapping code;
  ASSERT_TRUE(
      FindCodeIn(layout, ElfPlacement::Flat(0x50000), {.start = 0x40000, .end = 0x60000}, 0x40000, code));
  EXPECT_EQ(code.start, 0x51000U);
  EXPECT_FALSE(
      FindCodeIn(layout, ElfPlacement::Flat(0x50000), {.start = 0x40000, .end = 0x51000}, 0x40000, code));
}

TEST(ElfPlacement, AFileEndsWithItsSectionsOrElseWithItsSegments) {
  const MemorySource padded(small_library::File() + std::string(100, 'x'));
  EXPECT_EQ(ElfExtent(padded, ReadElfLayout(padded)), small_library::kFileBytes);
  const MemorySource cut(small_library::File().substr(0, small_library::kSections) + std::string(500, 'x'));
  EXPECT_EQ(ElfExtent(cut, ReadElfLayout(cut)), small_library::kSections);
}

// The search goes back from the code in blocks of 64 KiB, and a header may lie across two of them.
TEST(ElfPlacement, AnElfFileIsFoundInABundleWhereverItsHeaderIs) {
  constexpr uint64_t kOffset = 5000;
  constexpr uint64_t kCodeBytes = 0x20000;
  std::string library = small_library::File();
  library.resize(small_library::kCode + kCodeBytes);
  small_library::Put<ElfSegment>(
      library, sizeof(ElfHeader) + sizeof(ElfSegment),
      {small_library::Segment(PT_LOAD, PF_X, small_library::kCode, small_library::kCode, kCodeBytes)});
  const MemorySource bundle(small_library::File() + std::string(kOffset, 'x') + library + "trailer");
  const uint64_t header_offset = small_library::kFileBytes + kOffset;
  const Mapping mapping{.start = 0x100000, .end = 0x100000 + bundle.size()};

  for (uint64_t distance = 0xfffc; distance < 0x10006; ++distance) {
    EmbeddedElf elf;
    ASSERT_TRUE(FindEmbeddedElf(bundle, mapping, mapping.start + header_offset + distance, elf)) << distance;
    EXPECT_EQ(elf.offset, header_offset);
    EXPECT_EQ(elf.size, library.size());
    EXPECT_EQ(elf.code.file_offset, small_library::kCode);
  }
  EmbeddedElf elf;
  EXPECT_FALSE(FindEmbeddedElf(bundle, mapping, mapping.start + header_offset - 1, elf));
  EXPECT_FALSE(FindEmbeddedElf(bundle, mapping, mapping.end, elf));
}

}  // namespace
}  // namespace xprof
