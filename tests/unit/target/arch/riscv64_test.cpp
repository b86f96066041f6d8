// The bytes in this file are what the GNU assembler makes of the comment beside them.
#include <gtest/gtest.h>

#include "tests/unit/target/arch/described_instruction.h"

namespace xprof {
namespace riscv64 {
namespace {

using Code = std::initializer_list<uint32_t>;

std::string Decoded(Code code) { return DescribeInstruction(kArch, RiscvCode(code)); }
std::string CallEnding(Code code) { return DescribeCallBefore(kArch, RiscvCode(code)); }
bool LoopsToStart(Code code) { return kArch.jumps_to_start(RiscvCode(code)); }

TEST(Riscv64Code, DirectTransfersCountFromTheirEnd) {
  EXPECT_EQ(Decoded({0xbf95}), "jump -142");        // j .-140
  EXPECT_EQ(Decoded({0xf73ff0ef}), "call -146");    // jal .-142
  EXPECT_EQ(Decoded({0xd53d}), "branch -148");      // beqz a0, .-146
  EXPECT_EQ(Decoded({0xf6b546e3}), "branch -152");  // blt a0, a1, .-148
}

TEST(Riscv64Code, AFarCallOrJumpIsOneInstruction) {
  EXPECT_EQ(Decoded({0x00000097, 0xf68080e7}), "call -160");     // auipc ra, 0; jalr -152(ra)
  EXPECT_EQ(Decoded({0x00001317, 0xf6030067}), "jump +3928");    // auipc t1, 1; jr -160(t1)
  EXPECT_EQ(Decoded({0x00000317, 0x9782}), "x6=? of length 4");  // auipc t1, 0; jalr a5
}

TEST(Riscv64Code, IndirectTransfersAreToldApartByTheirRegisters) {
  EXPECT_EQ(Decoded({0x8082}), "return");         // ret
  EXPECT_EQ(Decoded({0x8782}), "indirect jump");  // jr a5
  EXPECT_EQ(Decoded({0x9782}), "indirect call");  // jalr a5
  EXPECT_EQ(Decoded({0x000e0367}), "stub jump");  // jalr t1, t3
  EXPECT_EQ(Decoded({0xffc30067}), "stub jump");  // jr -4(t1)
  EXPECT_EQ(Decoded({0xf79ff2ef}), "sp=?");       // jal t0, __riscv_save_0
}

TEST(Riscv64Code, TrapsPaddingAndWhatIsNoInstruction) {
  EXPECT_EQ(Decoded({0x9002}), "trap");     // ebreak
  EXPECT_EQ(Decoded({0x0000}), "trap");     // unimp
  EXPECT_EQ(Decoded({0x0001}), "padding");  // nop
  EXPECT_EQ(Decoded({0xffffffff}), "invalid");
  EXPECT_EQ(DescribeInstruction(kArch, MachineBytes({0x13, 0x01})), "invalid");
}

TEST(Riscv64Code, MovesOfTheStackAndFramePointersAreFollowed) {
  EXPECT_EQ(Decoded({0x1141}), "sp=sp-16");        // addi sp, sp, -16
  EXPECT_EQ(Decoded({0x7141}), "sp=sp-496");       // addi sp, sp, -496
  EXPECT_EQ(Decoded({0x81010113}), "sp=sp-2032");  // addi sp, sp, -2032
  EXPECT_EQ(Decoded({0x1f80}), "fp=sp+1008");      // addi s0, sp, 1008
  EXPECT_EQ(Decoded({0x83040113}), "sp=fp-2000");  // addi sp, s0, -2000
  EXPECT_EQ(Decoded({0x8122}), "sp=fp+0");         // mv sp, s0
  EXPECT_EQ(Decoded({0x842a}), "fp=?");            // mv s0, a0
  EXPECT_EQ(Decoded({0xfc017113}), "sp=?");        // andi sp, sp, -64
}

TEST(Riscv64Code, LoadsAndStoresOfWholeRegistersAreFollowed) {
  EXPECT_EQ(Decoded({0xff86}), "[sp+504]=link");       // sd ra, 504(sp)
  EXPECT_EQ(Decoded({0x7e813423}), "[sp+2024]=fp");    // sd s0, 2024(sp)
  EXPECT_EQ(Decoded({0xf2113c23}), "[sp-200]=link");   // sd ra, -200(sp)
  EXPECT_EQ(Decoded({0xfc68}), "[fp+248]=?");          // sd a0, 248(s0)
  EXPECT_EQ(Decoded({0x70fe}), "link=[sp+504]");       // ld ra, 504(sp)
  EXPECT_EQ(Decoded({0x7f813083}), "link=[sp+2040]");  // ld ra, 2040(sp)
  EXPECT_EQ(Decoded({0xff043403}), "fp=[fp-16]");      // ld s0, -16(s0)
  EXPECT_EQ(Decoded({0x7c60}), "fp=[fp+248]");         // ld s0, 248(s0)
}

TEST(Riscv64Code, TheSizeOfALargeFrameGoesThroughAScratchRegister) {
  EXPECT_EQ(Decoded({0x72fd}), "x5=-4096");           // lui t0, 0xfffff
  EXPECT_EQ(Decoded({0x123452b7}), "x5=+305418240");  // lui t0, 0x12345
  EXPECT_EQ(Decoded({0x5565}), "x10=-7");             // li a0, -7
  EXPECT_EQ(Decoded({0x83028293}), "x5=x5-2000");     // addi t0, t0, -2000
  EXPECT_EQ(Decoded({0x2541}), "x10=x10+16");         // addiw a0, a0, 16
  EXPECT_EQ(Decoded({0x9116}), "sp=sp+x5");           // add sp, sp, t0
  EXPECT_EQ(Decoded({0x40a10133}), "sp=sp-x10");      // sub sp, sp, a0
  EXPECT_EQ(Decoded({0x00540133}), "sp=fp+x5");       // add sp, s0, t0
  EXPECT_EQ(Decoded({0x081c}), "x15=?");              // addi a5, sp, 16
  EXPECT_EQ(Decoded({0x00000073}), "x10=?");          // ecall
}

TEST(Riscv64Code, OnlyAWriteOfAnIntegerRegisterLosesIt) {
  // lw, lbu, fmv.x.d, feq.d, vsetvli, vmv.x.s and csrr, each into s0.
  for (const uint32_t word :
       Code{0x4412, 0x00154403, 0xe2050453, 0xa2b52453, 0x00057457, 0x42102457, 0xc2202473}) {
    EXPECT_EQ(Decoded({word}), "fp=?") << std::hex << word;
  }
  // fadd.d, fld and fsd of fs0, sw of ra, and vadd.vv into v8.
  for (const uint32_t word : Code{0x02b57453, 0x2422, 0xa422, 0xc406, 0x02110457}) {
    EXPECT_EQ(Decoded({word}), "") << std::hex << word;
  }
}

TEST(Riscv64Code, ACallOfEachLengthIsFoundBeforeItsReturnAddress) {
  EXPECT_EQ(CallEnding({0x9782}), "indirect");                     // jalr a5
  EXPECT_EQ(CallEnding({0x000780e7}), "indirect");                 // The same, not compressed.
  EXPECT_EQ(CallEnding({0xf73ff0ef}), "direct -146");              // jal .-142
  EXPECT_EQ(CallEnding({0x00000097, 0xf68080e7}), "direct -160");  // auipc ra, 0; jalr -152(ra)
  EXPECT_EQ(CallEnding({0x00000317, 0xf6030067}), "none");         // auipc t1, 0; jr -160(t1)
  EXPECT_EQ(CallEnding({0x9782, 0x0001}), "none");                 // jalr a5; nop
  EXPECT_EQ(CallEnding({0x8082}), "none");                         // ret
}

TEST(Riscv64Code, ABranchBackToTheStartIsFoundAmongInstructionsOfBothLengths) {
  EXPECT_TRUE(LoopsToStart({0x157d, 0xfd7d}));  // 1: addi a0, a0, -1; bnez a0, 1b
  EXPECT_FALSE(LoopsToStart({0x81010113, 0x157d, 0xfd7d}));
}

}  // namespace
}  // namespace riscv64
}  // namespace xprof
