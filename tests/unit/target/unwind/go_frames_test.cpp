#include "target/unwind/go_frames.h"

#include <gtest/gtest.h>

#include "tests/unit/target/unwind/made_go_table.h"

namespace xprof {
namespace {

class GoTables : public testing::Test {
 protected:
  using Role = GoFrame::Role;
  static constexpr uint64_t kFirst = MadeProgram::kCodeStart;
  static constexpr uint32_t kTableAddress = 0x20000;
  static constexpr uint32_t kModuleAddress = 0x90000;
  static constexpr uint64_t kNamesAddress = kTableAddress + sizeof(MadeGoTable::PcHeader);

  GoTables() { table_.Add("main.first", kFirst, MadeGoTable::kPlain, {{8, 0}, {400, 304}, {4, 0}}); }

  GoFrame FrameAt(uint64_t link_address, const Arch& arch = aarch64::kArch) const {
    return UnwindModule(arch, std::make_shared<MemorySource>(elf_.Bytes())).GoFrameAt(link_address);
  }

  static Role RoleOf(const std::string& name, uint8_t flags) {
    MadeProgram program(&aarch64::kArch);
    MadeGoTable table(&aarch64::kArch, kGo120Magic);
    table.Add(name, kFirst, flags, {{4, 0}});
    program.go_table = table.Bytes();
    return program.Module().GoFrameAt(kFirst).role;
  }

  MadeGoTable table_{&aarch64::kArch, kGo120Magic};
  MadeElfFile<> elf_;
};

TEST_F(GoTables, GiveTheSizeOfTheFrameAtEachInstruction) {
  elf_.AddSection(".gopclntab", table_.Bytes());
  EXPECT_EQ(FrameAt(kFirst + 4).size_bytes, 0);
  EXPECT_EQ(FrameAt(kFirst + 8).size_bytes, 304);
  EXPECT_EQ(FrameAt(kFirst + 404).size_bytes, 304);
  EXPECT_EQ(FrameAt(kFirst + 408).size_bytes, 0);
  EXPECT_TRUE(FrameAt(kFirst + 408).is_go());
}

TEST_F(GoTables, DescribeNeitherOtherAddressesNorCFunctions) {
  table_.Add("c_function", kFirst + 0x200, MadeGoTable::kPlain, {});
  table_.Add("main.last", kFirst + 0x300, MadeGoTable::kPlain, {{4, 0}});
  elf_.AddSection(".gopclntab", table_.Bytes());
  EXPECT_TRUE(FrameAt(kFirst + 0x300).is_go());
  for (const uint64_t other : {kFirst - 4, kFirst + 412, kFirst + 0x200, kFirst + 0x304}) {
    EXPECT_FALSE(FrameAt(other).is_go()) << other;
  }
}

TEST_F(GoTables, OfAnotherInstructionSetAreNotRead) {
  elf_.AddSection(".gopclntab", table_.Bytes());
  EXPECT_FALSE(FrameAt(kFirst, x86_64::kArch).is_go());
}

TEST_F(GoTables, OfAnOlderReleaseAreNotRead) {
  MadeGoTable old_table(&aarch64::kArch, /*magic=*/0xfffffffa);
  old_table.Add("main.first", kFirst, MadeGoTable::kPlain, {{8, 0}});
  elf_.AddSection(".gopclntab", old_table.Bytes());
  EXPECT_FALSE(FrameAt(kFirst).is_go());
}

TEST_F(GoTables, AreSearchedForAmongOtherDataOnlyInAGoProgram) {
  elf_.AddSection(".data.rel.ro", std::string((64 << 10) - 8, '\xff') + table_.Bytes());
  EXPECT_FALSE(FrameAt(kFirst).is_go());
  elf_.AddSection(".go.buildinfo", "go");
  EXPECT_TRUE(FrameAt(kFirst).is_go());
}

TEST_F(GoTables, WithoutAStartOfCodeTakeItFromTheModuleData) {
  elf_.AddSection(".gopclntab", table_.Bytes(/*text_start=*/0), kTableAddress);
  EXPECT_FALSE(FrameAt(kFirst).is_go());
  EXPECT_FALSE(FrameAt(0).is_go());

  uint64_t words[25] = {kTableAddress, 0, kTableAddress, kNamesAddress};  // The first pointer is another one.
  words[2 + 22] = kFirst;
  elf_.AddSection(".go.module", BytesOfStructure(words), kModuleAddress);
  EXPECT_EQ(FrameAt(kFirst + 8).size_bytes, 304);
}

TEST_F(GoTables, OrFromItsRelocations) {
  elf_.AddSection(".gopclntab", table_.Bytes(/*text_start=*/0), kTableAddress);
  const Elf64_Rela relocations[] = {{kModuleAddress, R_AARCH64_RELATIVE, kTableAddress},
                                    {kModuleAddress + 8, R_AARCH64_RELATIVE, kNamesAddress},
                                    {kModuleAddress + 22 * 8, R_AARCH64_RELATIVE, kFirst}};
  elf_.AddSection(".rela.dyn", BytesOfStructure(relocations)).sh_type = SHT_RELA;
  EXPECT_EQ(FrameAt(kFirst + 8).size_bytes, 304);
}

TEST_F(GoTables, OnlyTheRuntimesAssemblyChangesStacks) {
  constexpr uint8_t kSwitches = MadeGoTable::kAssembly | MadeGoTable::kWritesSp;
  EXPECT_EQ(RoleOf("runtime.systemstack", kSwitches), Role::kSystemStack);
  EXPECT_EQ(RoleOf("runtime.systemstack", MadeGoTable::kPlain), Role::kOrdinary) << "its wrapper";
  EXPECT_EQ(RoleOf("runtime.morestack", kSwitches), Role::kRoot);
  EXPECT_EQ(RoleOf("runtime.nanotime1", kSwitches), Role::kOtherSwitch);
  EXPECT_EQ(RoleOf("runtime.memmove", MadeGoTable::kAssembly), Role::kOrdinary);
  EXPECT_EQ(RoleOf("runtime.sigpanic", MadeGoTable::kPlain), Role::kInjected);
}

TEST_F(GoTables, AssemblyMayKeepTheLinkRegisterAnywhereInItsFrame) {
  MadeProgram program(&aarch64::kArch);
  program.Append(MachineWords({0xa9417bfd, 0x910083ff}));  // ldp x29,x30,[sp,16]; add sp,sp,32
  program.AppendReturn();
  for (const uint8_t flags : {MadeGoTable::kPlain, MadeGoTable::kAssembly}) {
    MadeGoTable table(&aarch64::kArch, kGo120Magic);
    table.Add("crosscall2", kFirst, flags, {{12, 32}});
    program.go_table = table.Bytes();
    EXPECT_EQ(program.Module().RuleAt(kFirst).return_slot, flags == MadeGoTable::kPlain ? -32 : -8);
  }
}

}  // namespace
}  // namespace xprof
