#include "target/elf/elf_format.h"

#include <gtest/gtest.h>

#include <numeric>

#include "tests/unit/target/elf/made_elf.h"

namespace xprof {
namespace {

// Every byte differs, so a field that is lost or misplaced shows.
template <typename Structure>
void ExpectRoundTrip(uint8_t elf_class, size_t size) {
  const ElfFormat format(elf_class);
  std::string bytes(size, '\0');
  std::iota(bytes.begin(), bytes.end(), '\x81');
  ByteReader in(bytes);
  std::string written;
  format.Append(written, format.Read<Structure>(in));
  EXPECT_EQ(format.SizeOf<Structure>(), size);
  EXPECT_EQ(written, bytes);
}

TEST(ElfFormats, WriteBackEveryByteThatTheyRead) {
  ExpectRoundTrip<ElfHeader>(ELFCLASS32, 52);
  ExpectRoundTrip<ElfHeader>(ELFCLASS64, 64);
  ExpectRoundTrip<ElfSegment>(ELFCLASS32, 32);
  ExpectRoundTrip<ElfSegment>(ELFCLASS64, 56);
  ExpectRoundTrip<ElfSectionHeader>(ELFCLASS32, 40);
  ExpectRoundTrip<ElfSectionHeader>(ELFCLASS64, 64);
  ExpectRoundTrip<ElfSymbol>(ELFCLASS32, 16);
  ExpectRoundTrip<ElfSymbol>(ELFCLASS64, 24);
  ExpectRoundTrip<ElfRelocation>(ELFCLASS32, 12);
  ExpectRoundTrip<ElfRelocation>(ELFCLASS64, 24);
  ExpectRoundTrip<ElfDynamicEntry>(ELFCLASS32, 8);
  ExpectRoundTrip<ElfDynamicEntry>(ELFCLASS64, 16);
}

TEST(ElfFormats, ANarrowRelocationKeepsItsSymbolTypeAndSign) {
  const std::string bytes = BytesOfStructure(Elf32_Rela{0x80000000, ELF32_R_INFO(5, 7), -4});
  ByteReader in(bytes);
  const auto relocation = ElfFormat(ELFCLASS32).Read<ElfRelocation>(in);
  EXPECT_EQ(relocation.r_offset, 0x80000000);
  EXPECT_EQ(ElfRelocationSymbol(relocation.r_info), 5U);
  EXPECT_EQ(ElfRelocationType(relocation.r_info), 7U);
  EXPECT_EQ(relocation.r_addend, -4);
}

TEST(ElfFormats, AWordHasTheSizeOfTheClass) {
  const std::string bytes = BytesOfStructure(uint64_t{0x1122334455667788});
  ByteReader narrow(bytes);
  ByteReader wide(bytes);
  EXPECT_EQ(ElfFormat(ELFCLASS32).ReadWord(narrow), 0x55667788U);
  EXPECT_EQ(ElfFormat(ELFCLASS64).ReadWord(wide), 0x1122334455667788U);
  EXPECT_EQ(ElfFormat(ELFCLASS32).word_bytes(), 4U);
}

TEST(ElfFormats, OnlyTheClassOfAListedInstructionSetIsSupported) {
  EXPECT_TRUE(ElfFormat(ELFCLASS64).IsSupported());
  EXPECT_FALSE(ElfFormat(ELFCLASS32).IsSupported());
  EXPECT_FALSE(ElfFormat().IsSupported());
  EXPECT_FALSE(ElfFormat(3).is_known());
}

}  // namespace
}  // namespace xprof
