#include "host/symbols/dwarf/dwarf_package.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/host/symbols/made_elf.h"

namespace xprof {
namespace {

using testing::Optional;
using testing::Pair;
using testing::UnorderedElementsAre;

// After DWARF 5, section 7.3.5.3. Both ids hash to slot 1 of 4, and the second then steps by 3 to slot 0.
constexpr uint64_t kFirstUnitId = 0x0000000000000001;
constexpr uint64_t kCollidingUnitId = 0x0000000200000005;

std::string PackageIndex(uint32_t version) {
  std::string index = BytesOfWords({version, /*columns=*/2, /*units=*/2, /*slots=*/4});
  for (const uint64_t id : {kCollidingUnitId, kFirstUnitId, uint64_t{0}, uint64_t{0}}) AppendFixed(index, id);
  const std::string rows = BytesOfWords({2, 1, 0, 0});
  const std::string columns = BytesOfWords({/*DW_SECT_INFO=*/1, /*DW_SECT_RNGLISTS=*/8});
  const std::string offsets = BytesOfWords({0, 0, 3, 1});
  const std::string sizes = BytesOfWords({3, 1, 3, 1});
  return index + rows + columns + offsets + sizes;
}

DwarfSections PackageSections() {
  return {{".debug_info", "onetwo"}, {".debug_rnglists", "12"}, {".debug_str", "all"}};
}

TEST(DwarfPackages, AUnitHasItsOwnPartsAndAllTheStrings) {
  EXPECT_THAT(FindInPackage(PackageIndex(5), PackageSections(), kCollidingUnitId),
              Optional(UnorderedElementsAre(Pair(".debug_info", "two"), Pair(".debug_rnglists", "2"),
                                            Pair(".debug_str", "all"))));
}

TEST(DwarfPackages, GnusVersionHasNoRangeLists) {
  EXPECT_THAT(FindInPackage(PackageIndex(2), PackageSections(), kFirstUnitId),
              Optional(UnorderedElementsAre(Pair(".debug_info", "one"), Pair(".debug_str", "all"))));
}

TEST(DwarfPackages, AUnitOfAnotherBuildIsNotFound) {
  EXPECT_FALSE(FindInPackage(PackageIndex(5), PackageSections(), /*unit_id=*/9));
}

TEST(DwarfPackages, ADamagedPackageHasNoUnits) {
  const std::string index = PackageIndex(5);
  for (size_t size = 0; size < index.size(); ++size) {
    EXPECT_FALSE(FindInPackage(index.substr(0, size), PackageSections(), kFirstUnitId)) << size;
  }
  EXPECT_FALSE(FindInPackage(index, {{".debug_info", "onetw"}}, kCollidingUnitId));
}

}  // namespace
}  // namespace xprof
