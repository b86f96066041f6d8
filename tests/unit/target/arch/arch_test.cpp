#include "target/arch/arch.h"

#include <elf.h>
#include <gmock/gmock.h>
#include <sys/utsname.h>

#include <set>

namespace xprof {
namespace {

TEST(ArchTable, IsFoundByEachNameAndElfMachine) {
  EXPECT_EQ(FindArchByName("x86_64"), &x86_64::kArch);
  EXPECT_EQ(FindArchByName("aarch64"), &aarch64::kArch);
  EXPECT_EQ(FindArchByElfMachine(EM_X86_64), &x86_64::kArch);
  EXPECT_EQ(FindArchByElfMachine(EM_AARCH64), &aarch64::kArch);
}

TEST(ArchTable, KnightsCornerSharesThatOfX86AndNeedsAnSdk) {
  EXPECT_EQ(FindArchByName("k1om"), &x86_64::kArch);
  EXPECT_EQ(FindArchByElfMachine(EM_K10M), &x86_64::kArch);
  EXPECT_STREQ(FindMachineKind("k1om")->sdk, "the MPSS SDK");
  EXPECT_EQ(FindMachineKind("x86_64")->sdk, nullptr);
}

TEST(ArchTable, AnUnknownMachineIsNotTakenForAnother) {
  for (const char* name : {"", "s390x", "i686", "x86"}) {
    EXPECT_EQ(FindArchByName(name), nullptr) << name;
    EXPECT_EQ(FindMachineKind(name), nullptr) << name;
  }
  EXPECT_EQ(FindArchByElfMachine(EM_NONE), nullptr);
  EXPECT_EQ(FindArchByElfMachine(EM_386), nullptr);
}

TEST(ArchTable, TheNativeOneIsThatOfTheKernel) {
  utsname kernel{};
  ASSERT_EQ(uname(&kernel), 0);
  EXPECT_EQ(FindArchByName(kernel.machine), &NativeArch());
  EXPECT_EQ(NativeArch().word_bytes, sizeof(void*));
}

TEST(ArchTable, MessagesNameSupportedAndOtherMachines) {
  EXPECT_EQ(ArchitectureName(EM_X86_64), "x86_64");
  EXPECT_EQ(ArchitectureName(EM_AARCH64), "aarch64");
  EXPECT_EQ(ArchitectureName(EM_K10M), "k1om");
  EXPECT_EQ(ArchitectureName(EM_386), "i686");
  EXPECT_EQ(ArchitectureName(EM_ARM), "arm");
  EXPECT_EQ(ArchitectureName(EM_PPC64), "ppc64");
  EXPECT_EQ(ArchitectureName(EM_RISCV), "riscv64");
  EXPECT_EQ(ArchitectureName(EM_S390), "ELF machine 22");
  EXPECT_EQ(ArchitectureName(EM_NONE), "ELF machine 0");
}

TEST(ArchTable, TheSetsOwnNamesAreListedBeforeThoseThatShareATable) {
  const std::vector<std::string> names = SupportedMachineNames();
  ASSERT_GT(names.size(), AllArchs().size());
  EXPECT_EQ(names[0], "x86_64");
  EXPECT_EQ(names[1], "aarch64");
  EXPECT_EQ(names[AllArchs().size()], "k1om");
}

// The numbers are those of the kernel's asm/perf_regs.h, and of each ABI's DWARF register mapping.
TEST(ArchTable, PerfRegistersHaveTheirDwarfNumbers) {
  const PerfRegisterMap& x86 = x86_64::kArch.perf_registers;
  std::vector<unsigned> numbers;
  for (unsigned index = 0; index < 64; ++index) {
    if ((x86.sampled_mask >> index & 1) != 0) numbers.push_back(x86.DwarfNumberOf(index));
  }
  // ax bx cx dx si di bp sp ip r8...r15
  EXPECT_THAT(numbers, testing::ElementsAre(0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15));
  EXPECT_EQ(x86.pc_index, 8U);
  EXPECT_EQ(x86.DwarfNumberOf(9), kNoRegister) << "flags";
  EXPECT_EQ(x86.DwarfNumberOf(32), kNoRegister) << "xmm0";

  const PerfRegisterMap& arm = aarch64::kArch.perf_registers;
  for (unsigned index = 0; index < 32; ++index) EXPECT_EQ(arm.DwarfNumberOf(index), index);
  EXPECT_EQ(arm.sampled_mask, 0x1ffffffffU);
  EXPECT_EQ(arm.pc_index, 32U);
  EXPECT_EQ(arm.vector_length_index, 46U);

  const PerfRegisterMap& riscv = riscv64::kArch.perf_registers;
  for (unsigned index = 1; index < 32; ++index) EXPECT_EQ(riscv.DwarfNumberOf(index), index);
  EXPECT_EQ(riscv.DwarfNumberOf(0), kNoRegister);
  EXPECT_EQ(riscv.sampled_mask, 0xffffffffU);
  EXPECT_EQ(riscv.pc_index, 0U);
}

// What the rest of xprof assumes of every table. A new instruction set gets these tests by being listed.
class EveryArch : public testing::TestWithParam<const Arch*> {
 protected:
  const Arch& arch_ = *GetParam();
};

TEST_P(EveryArch, HasAnElfClassThatFitsItsWords) {
  EXPECT_EQ(arch_.word_bytes, arch_.elf_class == ELFCLASS64 ? 8U : 4U);
  EXPECT_EQ(arch_.stack_alignment_bytes % arch_.word_bytes, 0U);
  EXPECT_EQ(__builtin_popcount(arch_.stack_alignment_bytes), 1);
}

TEST_P(EveryArch, KeepsAndSamplesTheRegistersThatFramesAreFoundBy) {
  std::set<unsigned> sampled;
  const PerfRegisterMap& perf = arch_.perf_registers;
  for (unsigned index = 0; index < 64; ++index) {
    if ((perf.sampled_mask >> index & 1) != 0) sampled.insert(perf.DwarfNumberOf(index));
  }
  for (const unsigned number :
       {arch_.roles.sp, arch_.roles.fp, arch_.roles.return_address, arch_.go.goroutine_register}) {
    EXPECT_LT(number, kRegisterCount);
    EXPECT_THAT(sampled, testing::Contains(number));
  }
  EXPECT_EQ(perf.sampled_mask >> perf.pc_index & 1, 1U);
}

TEST_P(EveryArch, RestoresEachRegisterOnceFromASignalFrame) {
  const ArrayView<unsigned> saved = arch_.signal_frame.saved_registers;
  const std::set<unsigned> distinct(saved.begin(), saved.end());
  EXPECT_EQ(distinct.size(), saved.size());
  EXPECT_THAT(distinct, testing::Each(testing::Lt(kRegisterCount)));
  EXPECT_THAT(distinct, testing::IsSupersetOf({arch_.roles.sp, arch_.roles.fp}));
}

TEST_P(EveryArch, DecodesItsOwnInstructionsAsItDescribesThem) {
  const std::string trampoline = BytesOfCode(arch_.signal_frame.trampoline);
  EXPECT_EQ(arch_.decode(ByteReader(trampoline)).length, arch_.signal_frame.first_instruction_bytes);

  const std::string clear = BytesOfCode(arch_.clear_frame_pointer);
  const FrameInstruction instruction = arch_.decode(ByteReader(clear));
  EXPECT_EQ(instruction.length % arch_.instruction_alignment_bytes, 0U);
  ASSERT_EQ(instruction.effect_count, 1U);
  EXPECT_EQ(instruction.effects[0].subject, FrameRegister::kFp);
  EXPECT_TRUE(arch_.has_link_register || !arch_.push_frame_pointer.empty());
}

TEST_P(EveryArch, FindsNoCallBeforeTheStartOfAFile) {
  EXPECT_FALSE(arch_.call_before(MemorySource(std::string(16, '\xff')), 0).may_be_call());
  EXPECT_FALSE(arch_.jumps_to_start(""));
}

INSTANTIATE_TEST_SUITE_P(Listed, EveryArch, testing::ValuesIn(AllArchs().begin(), AllArchs().end()),
                         [](const auto& test) { return std::string(test.param->name()); });

}  // namespace
}  // namespace xprof
