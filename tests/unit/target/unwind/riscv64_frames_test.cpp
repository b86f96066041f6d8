// The frames that only RISC-V has. The bytes are what the GNU assembler makes of the comments.
#include <gmock/gmock.h>

#include "tests/unit/target/unwind/made_process.h"

namespace xprof {
namespace {

class RiscvFrames : public testing::Test {
 protected:
  using Kind = CompactRule::Kind;

  uint64_t Append(std::initializer_list<uint32_t> code) { return program_.Append(RiscvCode(code)); }
  CompactRule RuleAt(uint64_t pc) const { return program_.Module().RuleAt(pc); }

  static auto IsDerivedRule(Kind kind, int32_t cfa_offset, int32_t return_slot, int32_t fp_slot) {
    return testing::FieldsAre(kind, /*is_derived=*/true, cfa_offset, return_slot, fp_slot);
  }

  MadeProgram program_{&riscv64::kArch};
  const uint64_t start_ = Append({0x0000, 0x0000});
};

TEST_F(RiscvFrames, TheSizeOfALargeFrameIsReadFromItsEpilogue) {
  // lui t0, 2; li a0, -7; addi t0, t0, -2000; add sp, sp, t0; ld ra, 8(sp); addi sp, sp, 16; ret
  Append({0x6289, 0x5565, 0x83028293, 0x9116, 0x60a2, 0x0141, 0x8082});
  EXPECT_THAT(RuleAt(start_), IsDerivedRule(Kind::kFromSp, 8192 - 2000 + 16, -8, 0));
}

TEST_F(RiscvFrames, ASizeThatWasOverwrittenOrHasPassedACallIsNotBelieved) {
  // lui t0, 2; then mv t0, a0 or jalr a5; add sp, sp, t0; ld ra, 8(sp); addi sp, sp, 16; ret
  const uint64_t with_call = Append({0x6289, 0x82aa, 0x9116, 0x60a2, 0x0141, 0x8082});
  Append({0x6289, 0x9782, 0x9116, 0x60a2, 0x0141, 0x8082});
  EXPECT_EQ(RuleAt(start_).kind, Kind::kMissing);
  EXPECT_EQ(RuleAt(with_call).kind, Kind::kMissing);
}

TEST_F(RiscvFrames, AFrameOfVaryingSizeLiesBelowItsFramePointer) {
  // addi sp, s0, -16; ld ra, 8(sp); ld s0, 0(sp); addi sp, sp, 16; ret
  Append({0xff040113, 0x60a2, 0x6402, 0x0141, 0x8082});
  EXPECT_THAT(RuleAt(start_), IsDerivedRule(Kind::kFromFp, 0, -8, -16));
}

// Read from its middle, the second instruction would be a jump.
TEST_F(RiscvFrames, APrologueIsFoundAmongInstructionsOfBothLengths) {
  // addi sp, sp, -16; lui a0, 0xa0010; sd ra, 8(sp); jalr a5
  const uint64_t in_loop = Append({0x1141, 0xa0010537, 0xe406, 0x9782});
  Append({0xa001});  // 1: j 1b
  EXPECT_THAT(RuleAt(in_loop), IsDerivedRule(Kind::kFromSp, 16, -8, 0));
}

TEST_F(RiscvFrames, AnEntryOfUnwindDataThatOverlooksTheFrameIsOverruled) {
  const uint64_t after_call = Append({0x1141, 0xe406, 0x9782});  // addi sp, sp, -16; sd ra, 8(sp); jalr a5
  Append({0x60a2, 0x0141, 0x8302});                              // ld ra, 8(sp); addi sp, sp, 16; jr t1
  program_.AddRules(start_, program_.EntryRules());
  EXPECT_THAT(program_.Module().RuleAtReturn(after_call), IsDerivedRule(Kind::kFromSp, 16, -8, 0));
  EXPECT_FALSE(RuleAt(start_).is_derived);
}

// The offsets are those of the kernel's struct rt_sigframe.
TEST_F(RiscvFrames, TheVdsosTrampolineIsLeftThoughItsUnwindDataSaysNothing) {
  Append({0x08b00893, 0x00000073});  // li a7, __NR_rt_sigreturn; ecall
  program_.AddRules(start_, program_.EntryRules(), MadeProgram::FrameKind::kSignal);
  const uint64_t interrupted = Append({0x0001});
  Append({0x8082});

  MadeThread thread(&riscv64::kArch);
  const uint64_t interrupted_sp = thread.sp;
  thread.sp -= 1088;
  thread.Write(thread.sp + 304, interrupted);
  thread.Write(thread.sp + 320, interrupted_sp);
  const UnwoundStack stack = MadeProcess(&riscv64::kArch, program_).UnwindCopy(thread, start_);
  EXPECT_THAT(stack.addresses, testing::ElementsAre(start_, interrupted));
}

}  // namespace
}  // namespace xprof
