#include "target/record/address_space.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace xprof {
namespace {

CodeRegion AnonymousRegion(uint64_t start, uint64_t end) {
  return {.start = start, .end = end, .start_offset = start, .image = 5, .is_anonymous = true};
}

TEST(AddressSpace, AgreesWithATableOfEveryAddress) {
  constexpr uint64_t kAddresses = 64;
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    AddressSpace space;
    std::array<std::pair<uint32_t, uint64_t>, kAddresses> image_and_offset{};
    for (uint32_t image = 1; image <= 8; ++image) {
      const uint64_t start = random() % kAddresses;
      const uint64_t end = std::min<uint64_t>(start + random() % 24, kAddresses);
      const uint64_t offset = random() % 1000;
      space.Map({.start = start, .end = end, .start_offset = offset, .image = image});
      for (uint64_t address = start; address < end; ++address) {
        image_and_offset[address] = {image, offset + address - start};
      }
    }
    for (uint64_t address = 0; address < kAddresses; ++address) {
      CodeRegion region;
      const auto [image, offset] = image_and_offset[address];
      ASSERT_EQ(space.Find(address, region), image != 0);
      if (image == 0) continue;
      ASSERT_EQ(region.image, image);
      ASSERT_EQ(region.OffsetOf(address), offset);
    }
  }
}

TEST(AddressSpace, GeneratedCodeShowsThroughAnonymousMappingsButNotThroughFiles) {
  AddressSpace space;
  space.MapGenerated({.start = 100, .end = 200, .image = 7});
  CodeRegion region;
  ASSERT_TRUE(space.Find(150, region));
  EXPECT_EQ(region.image, 7U);

  space.Map(AnonymousRegion(0, 1000));
  ASSERT_TRUE(space.Find(150, region));
  EXPECT_EQ(region.image, 7U);
  ASSERT_TRUE(space.FindMapping(150, region));
  EXPECT_EQ(region.image, 5U);

  space.Map({.start = 0, .end = 1000, .image = 9});
  ASSERT_TRUE(space.Find(150, region));
  EXPECT_EQ(region.image, 9U);
}

TEST(AddressSpace, AnAnonymousRegionDoesNotCoverTheGeneratedCodeBesideIt) {
  AddressSpace space;
  space.Map(AnonymousRegion(0, 1000));
  space.MapGenerated({.start = 100, .end = 200, .image = 7});
  CodeRegion region;
  ASSERT_TRUE(space.Find(99, region));
  EXPECT_EQ(region.OffsetOf(99), 99U);
  EXPECT_TRUE(region.is_anonymous);
  EXPECT_FALSE(region.Contains(100));
}

TEST(AddressSpace, ForgettingTheMappingsKeepsGeneratedCode) {
  AddressSpace space;
  space.Map({.start = 0, .end = 50, .image = 9});
  space.MapGenerated({.start = 100, .end = 200, .image = 7});
  space.ForgetMappings();
  CodeRegion region;
  EXPECT_FALSE(space.Find(10, region));
  EXPECT_TRUE(space.Find(100, region));
}

}  // namespace
}  // namespace xprof
