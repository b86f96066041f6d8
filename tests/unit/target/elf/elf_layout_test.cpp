#include "target/elf/elf_layout.h"

#include <gtest/gtest.h>

#include "tests/unit/target/elf/made_elf.h"

namespace xprof {
namespace {

template <typename Class>
MadeElfFile<Class> SmallProgram() {
  MadeElfFile<Class> elf;
  elf.header.e_machine = EM_ARM;
  elf.header.e_entry = 0x4004;
  elf.AddSection(".text", std::string(32, 'x'), 0x4000);
  elf.AddSegment(PT_LOAD);
  elf.AddSection(".interp", std::string("/lib/ld.so") + '\0', 0x5000);
  elf.AddSegment(PT_INTERP);
  elf.AddSection(".note.gnu.build-id", MadeNote("GNU", NT_GNU_BUILD_ID, "\x12\xab"));
  return elf;
}

void ExpectSmallProgram(const ElfLayout& layout) {
  EXPECT_EQ(layout.machine, EM_ARM);
  EXPECT_EQ(layout.header.e_entry, 0x4004U);
  EXPECT_EQ(layout.interpreter, "/lib/ld.so");
  EXPECT_EQ(layout.build_id, "12ab");
  ASSERT_NE(layout.FindSection(".text"), nullptr);
  EXPECT_EQ(layout.FindSection(".text")->sh_size, 32U);
  ASSERT_NE(layout.FindSegment(PT_LOAD), nullptr);
  EXPECT_EQ(layout.FindSegment(PT_LOAD)->p_vaddr, 0x4000U);
}

ElfLayout LayoutOfBytes(const std::string& bytes) { return ReadElfLayout(MemorySource(bytes)); }

TEST(ElfLayouts, HoldTheTablesOfAFile) {
  ExpectSmallProgram(LayoutOfBytes(SmallProgram<Elf64Class>().Bytes()));
}

TEST(ElfLayouts, HoldThoseOfAnUnsupportedClassOnlyOnRequest) {
  const MemorySource file(SmallProgram<Elf32Class>().Bytes());
  ExpectSmallProgram(ReadElfLayoutOfAnyClass(file));

  const ElfLayout layout = ReadElfLayout(file);
  EXPECT_EQ(layout.machine, EM_ARM);
  EXPECT_TRUE(layout.segments.empty());
  EXPECT_EQ(layout.build_id, "");
}

TEST(ElfLayouts, OfABigEndianFileHaveOnlyTheMachine) {
  auto elf = SmallProgram<Elf64Class>();
  elf.header.e_ident[EI_DATA] = ELFDATA2MSB;
  elf.header.e_machine = EM_PPC64 << 8;
  const ElfLayout layout = ReadElfLayoutOfAnyClass(MemorySource(elf.Bytes()));
  EXPECT_EQ(layout.machine, EM_PPC64);
  EXPECT_FALSE(layout.format.is_known());
  EXPECT_TRUE(layout.sections.empty());
}

TEST(ElfLayouts, OfOtherFilesHaveNoMachine) {
  EXPECT_EQ(LayoutOfBytes("").machine, EM_NONE);
  EXPECT_EQ(LayoutOfBytes(ELFMAG).machine, EM_NONE);
  EXPECT_EQ(LayoutOfBytes("#!/bin/sh\n" + std::string(100, '#')).machine, EM_NONE);
}

TEST(ElfLayouts, LackATableThatIsCutOffOrHasEntriesOfAnotherSize) {
  std::string bytes = SmallProgram<Elf64Class>().Bytes();
  bytes.pop_back();
  EXPECT_TRUE(LayoutOfBytes(bytes).sections.empty());
  EXPECT_EQ(LayoutOfBytes(bytes).segments.size(), 2U);

  bytes[offsetof(Elf64_Ehdr, e_phentsize)] = sizeof(Elf32_Phdr);
  EXPECT_TRUE(LayoutOfBytes(bytes).segments.empty());
}

TEST(ElfLayouts, TranslateOnlyLoadedBytes) {
  const ElfLayout layout = LayoutOfBytes(SmallProgram<Elf64Class>().Bytes());
  constexpr uint64_t kTextOffset = sizeof(Elf64_Ehdr);
  uint64_t link_address = 0;
  ASSERT_TRUE(layout.OffsetToAddress(kTextOffset + 31, link_address));
  EXPECT_EQ(link_address, 0x401fU);
  EXPECT_FALSE(layout.OffsetToAddress(kTextOffset + 32, link_address));
  EXPECT_FALSE(layout.OffsetToAddress(kTextOffset - 1, link_address));

  uint64_t file_offset = 0;
  uint64_t available = 0;
  ASSERT_TRUE(layout.AddressToOffset(0x4008, file_offset, available));
  EXPECT_EQ(file_offset, kTextOffset + 8);
  EXPECT_EQ(available, 24U);
  EXPECT_FALSE(layout.AddressToOffset(0x4020, file_offset, available));
  EXPECT_FALSE(layout.AddressToOffset(0x5000, file_offset, available));
}

TEST(ElfLayouts, FindNoSectionWhoseBytesWereStripped) {
  MadeElfFile elf;
  elf.AddSection(".eh_frame", "1234").sh_type = SHT_NOBITS;
  EXPECT_EQ(LayoutOfBytes(elf.Bytes()).FindSection(".eh_frame"), nullptr);
}

TEST(ElfLayouts, KnowEachKindOfPlt) {
  MadeElfFile elf;
  elf.AddSection(".plt.sec", "1234", 0x100);
  elf.AddSection(".iplt", "1234", 0x200);
  elf.AddSection(".got.plt", "1234", 0x300);
  const ElfLayout layout = LayoutOfBytes(elf.Bytes());
  EXPECT_NE(layout.FindPlt(0x103), nullptr);
  EXPECT_EQ(layout.FindPlt(0x104), nullptr);
  EXPECT_NE(layout.FindPlt(0x200), nullptr);
  EXPECT_EQ(layout.FindPlt(0x300), nullptr);
}

TEST(BuildIds, ComeFromTheSectionBeforeAnySegment) {
  MadeElfFile elf;
  elf.AddSection(".note.other", MadeNote("GNU", NT_GNU_ABI_TAG, "abcd"));
  elf.AddSegment(PT_NOTE);
  elf.AddSection(".notes", MadeNote("GNU", NT_GNU_BUILD_ID, "\x01"));
  elf.AddSegment(PT_NOTE);
  EXPECT_EQ(LayoutOfBytes(elf.Bytes()).build_id, "01");

  elf.AddSection(".note.gnu.build-id", MadeNote("GNU", NT_GNU_BUILD_ID, "\x02"));
  EXPECT_EQ(LayoutOfBytes(elf.Bytes()).build_id, "02");
}

TEST(BuildIds, AreFoundAfterOtherNotesOfEitherAlignment) {
  for (const size_t alignment : {4, 8}) {
    const std::string notes = MadeNote("Linux", NT_GNU_BUILD_ID, "123", alignment) +
                              MadeNote("GNU", NT_GNU_BUILD_ID, "\xfe\xed", alignment);
    EXPECT_EQ(FindBuildId(notes, alignment), "feed") << alignment;
  }
}

TEST(BuildIds, MayLackTheirPaddingButNotTheirBytes) {
  const std::string note = MadeNote("GNU", NT_GNU_BUILD_ID, "\xfe\xed");
  EXPECT_EQ(FindBuildId(note.substr(0, note.size() - 2)), "feed");
  EXPECT_EQ(FindBuildId(note.substr(0, note.size() - 3)), "");
}

TEST(BuildIds, HaveAtMost64Bytes) {
  EXPECT_EQ(FindBuildId(MadeNote("GNU", NT_GNU_BUILD_ID, std::string(64, 'a'))).size(), 128U);
  EXPECT_EQ(FindBuildId(MadeNote("GNU", NT_GNU_BUILD_ID, std::string(65, 'a'))), "");
}

}  // namespace
}  // namespace xprof
