#include "host/symbols/elf/function_table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/host/symbols/made_elf.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using namespace std::string_literals;

FunctionExtent FunctionAtAddress(const MadeElf& elf, uint64_t address) {
  const std::unique_ptr<ElfFile> file = elf.Open();
  return FunctionTable(*file, /*debug=*/nullptr).Find(address);
}

// Its code is from 0x1000 to 0x1100.
MadeElf ElfWithText(uint16_t machine = EM_X86_64, std::string code = "") {
  MadeElf elf(machine);
  code.resize(0x100);
  elf.AddSection(".text", 0x1000, code);
  return elf;
}

TEST(FunctionTables, AGapDoesNotGetItsNeighboursName) {
  MadeElf elf = ElfWithText();
  elf.AddSymbol("first", 0x1000, 0x10);
  elf.AddSymbol("second", 0x1040, 0x10);
  EXPECT_THAT(FunctionAtAddress(elf, 0x100f), FieldsAre(FieldsAre(0x1000, 0x1010), "first", 0x1000));
  EXPECT_THAT(FunctionAtAddress(elf, 0x1010), FieldsAre(FieldsAre(0x1010, 0x1040), "", 0x1010));
  EXPECT_THAT(FunctionAtAddress(elf, 0x1060), FieldsAre(FieldsAre(0x1050, 0x1100), "", 0x1050));
}

TEST(FunctionTables, OfSeveralNamesThePublicOneWins) {
  MadeElf elf = ElfWithText();
  elf.AddSymbol("inner", 0x1000, 0x10, STB_LOCAL);
  elf.AddSymbol("__w", 0x1000, 0x10);
  elf.AddSymbol("write@@GLIBC_2.2.5", 0x1000, 0x10, STB_WEAK);
  elf.AddSymbol("mark", 0x1000, 0);
  EXPECT_EQ(FunctionAtAddress(elf, 0x1004).name, "write");
}

TEST(FunctionTables, AnEntryPointInsideAFunctionDoesNotHideIt) {
  MadeElf elf = ElfWithText();
  elf.AddSymbol("outer", 0x1000, 0x40);
  elf.AddSymbol("entry", 0x1010, 0x10);
  EXPECT_EQ(FunctionAtAddress(elf, 0x1018).name, "entry");
  EXPECT_EQ(FunctionAtAddress(elf, 0x1020).name, "outer");
}

TEST(FunctionTables, AssemblyWithoutASizeReachesToTheNextFunction) {
  MadeElf elf = ElfWithText();
  elf.AddSymbol("routine", 0x1000, 0, STB_GLOBAL, STT_NOTYPE);
  elf.AddSymbol("label", 0x1008, 0, STB_LOCAL, STT_NOTYPE);
  elf.AddSymbol("$x", 0x1010, 0);
  elf.AddSymbol("table", 0x1018, 8, STB_GLOBAL, STT_OBJECT);
  elf.AddSymbol("next", 0x1040, 0x10);
  EXPECT_THAT(FunctionAtAddress(elf, 0x101c), FieldsAre(FieldsAre(0x1000, 0x1040), "routine", 0x1000));
}

TEST(FunctionTables, TheThumbBitIsNoPartOfAnAddress) {
  MadeElf elf = ElfWithText(EM_ARM);
  elf.AddSymbol("thumb", 0x1001, 0x10);
  EXPECT_EQ(FunctionAtAddress(elf, 0x1000).name, "thumb");
}

TEST(FunctionTables, ACloneBelongsToTheFunctionOfItsOwnSourceFile) {
  MadeElf elf = ElfWithText();
  elf.AddSymbol("a.c", 0, 0, STB_LOCAL, STT_FILE);
  elf.AddSymbol("helper", 0x1000, 0x10, STB_LOCAL);
  elf.AddSymbol("b.c", 0, 0, STB_LOCAL, STT_FILE);
  elf.AddSymbol("helper.cold", 0x1020, 0x10, STB_LOCAL);
  elf.AddSymbol("helper", 0x1040, 0x10, STB_LOCAL);
  EXPECT_THAT(FunctionAtAddress(elf, 0x1020), FieldsAre(FieldsAre(0x1020, 0x1030), "helper", 0x1040));
}

TEST(FunctionTables, NamesShareAFunctionOnlyWithTheSameSize) {
  MadeElf elf = ElfWithText();
  elf.AddSymbol("a", 0x1000, 0x10);
  elf.AddSymbol("twin@V1", 0x1000, 0x10, STB_WEAK);
  elf.AddSymbol("shorter", 0x1000, 8);
  const std::unique_ptr<ElfFile> file = elf.Open();
  EXPECT_THAT(FunctionTable(*file, /*debug=*/nullptr).NamesAt(0x1000),
              ElementsAre(FieldsAre("a", false, false, false), FieldsAre("twin", false, true, true)));
}

TEST(LoneJumps, AreFoundInX86Code) {
  const std::string short_jump = "\xeb\x3e";
  const std::string endbr64_and_near_jump = "\xf3\x0f\x1e\xfa\xe9\x35\0\0\0"s;
  const std::string jump_and_ret = "\xeb\x33\xc3";
  MadeElf elf = ElfWithText(EM_X86_64, short_jump + endbr64_and_near_jump + jump_and_ret);
  elf.AddSymbol("short", 0x1000, 2);
  elf.AddSymbol("near", 0x1002, 9);
  elf.AddSymbol("more", 0x100b, 3);
  const std::unique_ptr<ElfFile> file = elf.Open();
  EXPECT_THAT(FunctionTable(*file, /*debug=*/nullptr).JumpsTo(0x1040), ElementsAre("short", "near"));
}

TEST(LoneJumps, AJumpWithMoreCodeAfterItIsNone) {
  EXPECT_FALSE(HostArchOf(EM_X86_64).target_of_lone_jump("\xeb\x10\xc3", 0x1000));
  EXPECT_FALSE(HostArchOf(EM_AARCH64).target_of_lone_jump(BytesOfWords({0x17fffffc, 0xd65f03c0}), 0x1000));
}

TEST(LoneJumps, AreFoundInAarch64Code) {
  // b .-16; bti c; b .-24; bl .-28
  MadeElf elf = ElfWithText(EM_AARCH64, BytesOfWords({0x17fffffc, 0xd503245f, 0x17fffffa, 0x97fffff9}));
  elf.AddSymbol("plain", 0x1000, 4);
  elf.AddSymbol("protected", 0x1004, 8);
  elf.AddSymbol("call", 0x100c, 4);
  const std::unique_ptr<ElfFile> file = elf.Open();
  EXPECT_THAT(FunctionTable(*file, /*debug=*/nullptr).JumpsTo(0xff0), ElementsAre("plain", "protected"));
}

// jmp *slot(%rip) at `address`, padded with nops.
std::string X86JumpThroughSlot(uint32_t address, uint32_t slot, size_t size) {
  std::string code = "\xff\x25" + BytesOfWords({slot - (address + 6)});
  code.resize(size, '\x90');
  return code;
}

TEST(PltStubs, AnX86StubIsNamedByTheSlotThatItJumpsThrough) {
  for (const uint32_t size : {8, 16}) {
    MadeElf elf;
    elf.AddSection(".plt", 0x1000,
                   X86JumpThroughSlot(0x1000, 0x3008, size) + X86JumpThroughSlot(0x1000 + size, 0x800, size));
    elf.AddRelocation(0x800, elf.AddSymbol("puts", 0, 0));
    elf.AddRelocation(0x3008, elf.AddSymbol("exit", 0, 0));
    EXPECT_THAT(FunctionAtAddress(elf, 0x1007),
                FieldsAre(FieldsAre(0x1000, 0x1000 + size), "exit@plt", 0x1000));
    EXPECT_EQ(FunctionAtAddress(elf, 0x1000 + size).name, "puts@plt");
  }
}

TEST(PltStubs, AStubOfAnIndirectFunctionIsNamedByItsResolver) {
  MadeElf elf = ElfWithText();
  elf.AddSection(".plt", 0x2000, X86JumpThroughSlot(0x2000, 0x3000, 16));
  elf.AddSymbol("memcpy", 0x1010, 0x10, STB_GLOBAL, STT_GNU_IFUNC);
  elf.AddRelocation(0x3000, /*symbol=*/0, /*addend=*/0x1010);
  EXPECT_EQ(FunctionAtAddress(elf, 0x2000).name, "memcpy@plt");
}

TEST(PltStubs, ARiscvStubIsNamedAndTheCodeForLazyBindingIsNot) {
  // auipc t2, 2; sub t1, t1, t3; ld t3, -16(t2); addi t1, t1, -44
  const std::string head = BytesOfWords({0x00002397, 0x41c30333, 0xff03be03, 0xfd430313});
  // auipc t3, 2; ld t3, -16(t3); jalr t1, t3; nop
  const std::string stub = BytesOfWords({0x00002e17, 0xff0e3e03, 0x000e0367, 0x00000013});
  MadeElf elf(EM_RISCV);
  elf.AddSection(".plt", 0x2000, head + stub);
  elf.AddRelocation(0x4000, elf.AddSymbol("puts", 0, 0));
  EXPECT_THAT(FunctionAtAddress(elf, 0x2018), FieldsAre(FieldsAre(0x2010, 0x2020), "puts@plt", 0x2010));
  EXPECT_EQ(FunctionAtAddress(elf, 0x2008).name, "");
}

TEST(PltStubs, AnAarch64StubMayHaveBranchProtection) {
  // adrp x16, 0x13000; ldr x17, [x16, #24]; add x16, x16, #24; br x17
  const std::string plain = BytesOfWords({0xb0000090, 0xf9400e11, 0x91006210, 0xd61f0220});
  // bti c; adrp x16, 0x1000; ldr x17, [x16, #8]; add x16, x16, #8; autia1716; br x17
  const std::string guarded =
      BytesOfWords({0xd503245f, 0xf0fffff0, 0xf9400611, 0x91002210, 0xd503219f, 0xd61f0220});
  MadeElf elf(EM_AARCH64);
  elf.AddSection(".plt", 0x2000, plain + guarded);
  elf.AddRelocation(0x13018, elf.AddSymbol("puts", 0, 0));
  elf.AddRelocation(0x1008, elf.AddSymbol("exit", 0, 0));
  EXPECT_THAT(FunctionAtAddress(elf, 0x200c), FieldsAre(FieldsAre(0x2000, 0x2010), "puts@plt", 0x2000));
  for (const uint64_t address : {0x2010, 0x2024}) {
    EXPECT_THAT(FunctionAtAddress(elf, address), FieldsAre(FieldsAre(0x2010, 0x2028), "exit@plt", 0x2010));
  }
}

}  // namespace
}  // namespace xprof
