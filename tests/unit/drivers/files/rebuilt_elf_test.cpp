#include "drivers/files/rebuilt_elf.h"

#include <gtest/gtest.h>

#include "tests/unit/drivers/files/small_library.h"

namespace xprof {
namespace {

constexpr uint64_t kHeaderAddress = 0x10000;

MemorySource MemoryHolding(const std::string& bytes) {
  return MemorySource(std::string(kHeaderAddress, '\0') + bytes);
}

std::unique_ptr<RebuiltElf> Rebuild(const ByteSource& memory, uint64_t distance = small_library::kCode) {
  return RebuiltElf::From(memory, kHeaderAddress, {.start = 0, .end = memory.size()},
                          kHeaderAddress + distance);
}

TEST(RebuiltElf, ALoadedLibraryHasItsCodeAndItsExportedSymbolsButNoData) {
  for (const small_library::Options& options : {small_library::Options{.hash_tag = DT_HASH},
                                                {.hash_tag = DT_GNU_HASH},
                                                {.pointer_bias = kHeaderAddress}}) {
    const MemorySource memory = MemoryHolding(small_library::Loaded(options));
    const auto elf = Rebuild(memory);
    ASSERT_TRUE(elf);
    EXPECT_FALSE(elf->is_whole());
    EXPECT_EQ(elf->soname(), "libsmall.so");
    EXPECT_EQ(elf->code().start, kHeaderAddress + small_library::kCode);
    EXPECT_EQ(elf->Read(small_library::kCode, 0x1000), std::string(0x1000, 'c'));
    EXPECT_EQ(elf->Read(small_library::kDataOffset, 0x1000), std::string(0x1000, '\0'));

    const ElfLayout layout = ReadElfLayout(*elf);
    const ElfSectionHeader* symbols = layout.FindSection(".dynsym");
    ASSERT_NE(symbols, nullptr);
    EXPECT_EQ(symbols->sh_offset, small_library::kSymbols);
    EXPECT_EQ(symbols->sh_size, small_library::kSymbolCount * 24);
    EXPECT_EQ(layout.sections.at(symbols->sh_link).name, ".dynstr");
    EXPECT_EQ(layout.FindSection(".text")->sh_addr, small_library::kCode);
  }
}

TEST(RebuiltElf, AWholeFileInMemoryIsTakenAsItIsButForItsData) {
  const MemorySource memory = MemoryHolding(small_library::File() + "more");
  const auto elf = Rebuild(memory);
  ASSERT_TRUE(elf);
  EXPECT_TRUE(elf->is_whole());
  EXPECT_EQ(elf->soname(), "libsmall.so");
  const std::string expected =
      small_library::File().replace(small_library::kDataOffset, 0x1000, 0x1000, '\0');
  EXPECT_EQ(elf->Read(0, elf->size()), expected);
}

TEST(RebuiltElf, ALibraryWhoseDataHasNotBeenMovedYetIsTakenToo) {
  const MemorySource memory = MemoryHolding(small_library::File().substr(0, small_library::kSections));
  const auto elf = Rebuild(memory);
  ASSERT_TRUE(elf);
  EXPECT_EQ(elf->soname(), "libsmall.so");
}

TEST(RebuiltElf, ThereIsNoneWithoutAHeaderCodeAtTheAddressOrDynamicTables) {
  EXPECT_FALSE(Rebuild(MemoryHolding(std::string(0x4000, 'x'))));
  EXPECT_FALSE(Rebuild(MemoryHolding(small_library::Loaded()), small_library::kDataAddress));
  EXPECT_FALSE(Rebuild(MemoryHolding(small_library::Loaded().substr(0, small_library::kDataAddress))));
}

TEST(RebuiltElf, ItKnowsItsFileByTheConstantSegments) {
  const MemorySource memory = MemoryHolding(small_library::Loaded({.pointer_bias = kHeaderAddress}));
  const auto elf = Rebuild(memory);
  ASSERT_TRUE(elf);
  EXPECT_TRUE(elf->IsLoadedFrom(MemorySource(small_library::File())));
  EXPECT_FALSE(elf->IsLoadedFrom(MemorySource(small_library::File({.code_byte = 'x'}))));
}

}  // namespace
}  // namespace xprof
