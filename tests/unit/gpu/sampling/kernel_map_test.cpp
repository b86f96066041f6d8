#include "gpu/sampling/kernel_map.h"

#include <gtest/gtest.h>

namespace xprof::tracer {
namespace {

std::shared_ptr<ModuleCode> ModuleWith(std::vector<KernelCode> kernels) {
  return std::make_shared<ModuleCode>(ModuleCode{.kernels = std::move(kernels)});
}

std::string PlaceIn(const KernelMap& map, uint64_t address) {
  const KernelMap::Place place = map.Find(address);
  return place.kernel != nullptr ? place.kernel->name + "+" + std::to_string(place.offset) : "none";
}

TEST(KernelMap, AnAddressLiesInAKernelUpToItsEnd) {
  KernelMap map;
  map.Add(ModuleWith({{"large", 1000, 5000}, {"small", 7000, 16}}));
  EXPECT_EQ(PlaceIn(map, 999), "none");
  EXPECT_EQ(PlaceIn(map, 1000), "large+0");
  EXPECT_EQ(PlaceIn(map, 5999), "large+4999");
  EXPECT_EQ(PlaceIn(map, 6000), "none");
  EXPECT_EQ(PlaceIn(map, 7008), "small+8");
  EXPECT_EQ(PlaceIn(map, 7016), "none");
}

TEST(KernelMap, AnAddressThatTwoKernelsHaveIsNeithers) {
  KernelMap map;
  map.Add(ModuleWith({{"of_opencl", 1000, 100}}));
  map.Add(ModuleWith({{"of_level_zero", 1050, 100}}));
  EXPECT_EQ(PlaceIn(map, 1010), "of_opencl+10");
  EXPECT_EQ(PlaceIn(map, 1060), "none");
  EXPECT_EQ(PlaceIn(map, 1110), "of_level_zero+60");
}

TEST(KernelMap, ARetiredModuleIsFoundUntilItsSamplesHaveCome) {
  KernelMap map;
  const auto old_module = ModuleWith({{"old", 1000, 100}});
  const auto new_module = ModuleWith({{"new", 1064, 100}});
  map.Add(old_module);
  EXPECT_EQ(map.LastRetirementUnder(*new_module), 0U);
  map.Retire(*old_module, /*now_ns=*/50);
  EXPECT_EQ(map.LastRetirementUnder(*new_module), 50U);
  EXPECT_EQ(map.LastRetirementUnder(*old_module), 0U);

  map.RemoveRetiredBefore(50);
  EXPECT_EQ(PlaceIn(map, 1070), "old+70");
  map.RemoveRetiredBefore(51);
  map.Add(new_module);
  EXPECT_EQ(PlaceIn(map, 1070), "new+6");
}

TEST(KernelMap, AModuleStaysWhileAnyOfItsUsesLasts) {
  KernelMap map;
  const auto module = ModuleWith({{"kernel", 1000, 100}});
  map.Add(module);
  map.Add(module);
  map.Retire(*module, /*now_ns=*/50);
  map.RemoveRetiredBefore(100);
  EXPECT_EQ(PlaceIn(map, 1000), "kernel+0");
}

TEST(KernelMap, WhatIsNoRelocatedElfFileHasNoKernels) {
  EXPECT_TRUE(KernelsInElf("").empty());
  EXPECT_TRUE(KernelsInElf(std::string(200, 'x')).empty());
}

}  // namespace
}  // namespace xprof::tracer
