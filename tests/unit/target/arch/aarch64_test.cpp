// The bytes in this file are what the GNU assembler makes of the comment beside them.
#include <gtest/gtest.h>

#include "tests/unit/target/arch/described_instruction.h"

namespace xprof {
namespace aarch64 {
namespace {

using Code = std::initializer_list<uint32_t>;

std::string Decoded(Code code) { return DescribeInstruction(kArch, MachineWords(code)); }
std::string CallEnding(Code code) { return DescribeCallBefore(kArch, MachineWords(code)); }
bool LoopsToStart(Code code) { return kArch.jumps_to_start(MachineWords(code)); }

TEST(Aarch64Code, DirectTransfersCountFromTheirEnd) {
  EXPECT_EQ(Decoded({0x94000005}), "call +16");    // bl .+20
  EXPECT_EQ(Decoded({0x17fffffe}), "jump -12");    // b .-8
  EXPECT_EQ(Decoded({0x54000061}), "branch +8");   // b.ne .+12
  EXPECT_EQ(Decoded({0xb4ffffe0}), "branch -8");   // cbz x0, .-4
  EXPECT_EQ(Decoded({0xb747ff80}), "branch -20");  // tbnz x0, 40, .-16
}

TEST(Aarch64Code, OnlyAJumpThroughTheLinkersRegistersIsAStubs) {
  EXPECT_EQ(Decoded({0xd63f0060}), "indirect call");  // blr x3
  EXPECT_EQ(Decoded({0xd73f0864}), "indirect call");  // blraa x3, x4
  EXPECT_EQ(Decoded({0xd61f0060}), "indirect jump");  // br x3
  EXPECT_EQ(Decoded({0xd61f0200}), "stub jump");      // br x16
  EXPECT_EQ(Decoded({0xd61f0220}), "stub jump");      // br x17
  EXPECT_EQ(Decoded({0xd65f0060}), "indirect jump");  // ret x3
}

TEST(Aarch64Code, ReturnsAndTrapsEndAPath) {
  EXPECT_EQ(Decoded({0xd65f03c0}), "return");  // ret
  EXPECT_EQ(Decoded({0xd65f0bff}), "return");  // retaa
  EXPECT_EQ(Decoded({0xd4200020}), "trap");    // brk 1
  EXPECT_EQ(Decoded({0xd4400000}), "trap");    // hlt 0
  EXPECT_EQ(Decoded({0x00000000}), "trap");    // udf 0
  EXPECT_EQ(Decoded({0xd69f03e0}), "trap");    // eret
}

TEST(Aarch64Code, PairsAreFollowed) {
  EXPECT_EQ(Decoded({0xa9be7bfd}), "[sp-24]=link [sp-32]=fp sp=sp-32");  // stp x29, x30, [sp, -32]!
  EXPECT_EQ(Decoded({0xa9017bfd}), "[sp+24]=link [sp+16]=fp");           // stp x29, x30, [sp, 16]
  EXPECT_EQ(Decoded({0xa8c27bfd}), "link=[sp+8] fp=[sp+0] sp=sp+32");    // ldp x29, x30, [sp], 32
  EXPECT_EQ(Decoded({0xa9407bbd}), "link=[fp+8] fp=[fp+0]");             // ldp x29, x30, [x29]
  EXPECT_EQ(Decoded({0x28c17bfd}), "link=? fp=? sp=sp+8");               // ldp w29, w30, [sp], 8
  EXPECT_EQ(Decoded({0x6dbf7bfd}), "sp=sp-16");                          // stp d29, d30, [sp, -16]!
  EXPECT_EQ(Decoded({0xacc27bfd}), "sp=sp+64");                          // ldp q29, q30, [sp], 64
}

TEST(Aarch64Code, SingleTransfersAreFollowed) {
  EXPECT_EQ(Decoded({0xf81f0ffe}), "[sp-16]=link sp=sp-16");  // str x30, [sp, -16]!
  EXPECT_EQ(Decoded({0xf84107fe}), "link=[sp+0] sp=sp+16");   // ldr x30, [sp], 16
  EXPECT_EQ(Decoded({0xf9000ffd}), "[sp+24]=fp");             // str x29, [sp, 24]
  EXPECT_EQ(Decoded({0xf85f83be}), "link=[fp-8]");            // ldur x30, [x29, -8]
  EXPECT_EQ(Decoded({0xb9400bfe}), "link=?");                 // ldr w30, [sp, 8]
  EXPECT_EQ(Decoded({0xf8616bfe}), "link=?");                 // ldr x30, [sp, x1]
  EXPECT_EQ(Decoded({0xfc1f0ffe}), "sp=sp-16");               // str d30, [sp, -16]!
}

TEST(Aarch64Code, SumsWithConstantsAreFollowed) {
  EXPECT_EQ(Decoded({0x910003fd}), "fp=sp+0");     // mov x29, sp
  EXPECT_EQ(Decoded({0x9100c3ff}), "sp=sp+48");    // add sp, sp, 48
  EXPECT_EQ(Decoded({0xd10043bf}), "sp=fp-16");    // sub sp, x29, 16
  EXPECT_EQ(Decoded({0xd1400bff}), "sp=sp-8192");  // sub sp, sp, 2, lsl 12
}

TEST(Aarch64Code, OtherWritesLoseTheRegister) {
  EXPECT_EQ(Decoded({0x927be81f}), "sp=?");    // and sp, x0, -32
  EXPECT_EQ(Decoded({0xcb2c63ff}), "sp=?");    // sub sp, sp, x12
  EXPECT_EQ(Decoded({0x9100027f}), "sp=?");    // mov sp, x19
  EXPECT_EQ(Decoded({0xd280001d}), "fp=?");    // mov x29, 0
  EXPECT_EQ(Decoded({0xaa0303fe}), "link=?");  // mov x30, x3
  EXPECT_EQ(Decoded({0x043f57ff}), "sp=?");    // addvl sp, sp, -1
  EXPECT_EQ(Decoded({0x4cdf73e0}), "sp=?");    // ld1 {v0.16b}, [sp], 16
}

TEST(Aarch64Code, TheZeroRegisterIsNotTheStackPointer) {
  EXPECT_EQ(Decoded({0xf10043ff}), "");  // cmp sp, 16
  EXPECT_EQ(Decoded({0xeb2163ff}), "");  // cmp sp, x1
  EXPECT_EQ(Decoded({0xf2400c1f}), "");  // tst x0, 15
  EXPECT_EQ(Decoded({0xf940001f}), "");  // ldr xzr, [x0]
}

TEST(Aarch64Code, OnlyNopIsPadding) {
  EXPECT_EQ(Decoded({0xd503201f}), "padding");  // nop
  EXPECT_EQ(Decoded({0xd503233f}), "");         // paciasp
  EXPECT_EQ(Decoded({0xd4000001}), "");         // svc 0
}

TEST(Aarch64Code, EveryFormOfCallIsFoundFromItsEnd) {
  EXPECT_EQ(CallEnding({0x97ffffe8}), "direct -100");  // bl .-96
  EXPECT_EQ(CallEnding({0xd63f0060}), "indirect");     // blr x3
  EXPECT_EQ(CallEnding({0xd73f0864}), "indirect");     // blraa x3, x4
  EXPECT_EQ(CallEnding({0xd63f0c7f}), "indirect");     // blrabz x3
}

TEST(Aarch64Code, AJumpOrACallFurtherBackIsNone) {
  EXPECT_EQ(CallEnding({0x17ffffe8}), "none");              // b .-96
  EXPECT_EQ(CallEnding({0xd61f0060}), "none");              // br x3
  EXPECT_EQ(CallEnding({0xd63f0060, 0xd503201f}), "none");  // blr x3; nop
}

TEST(Aarch64Code, OnlyABranchToTheFirstInstructionLoopsToTheStart) {
  EXPECT_TRUE(LoopsToStart({0xd503201f, 0x17ffffff}));               // 0: nop; b 0b
  EXPECT_TRUE(LoopsToStart({0xd503201f, 0x54ffffe1}));               // 0: nop; b.ne 0b
  EXPECT_TRUE(LoopsToStart({0xd503201f, 0xb5ffffe0}));               // 0: nop; cbnz x0, 0b
  EXPECT_TRUE(LoopsToStart({0xd503201f, 0x360fffe0}));               // 0: nop; tbz x0, 1, 0b
  EXPECT_FALSE(LoopsToStart({0xd503201f, 0xd503201f, 0x54ffffe1}));  // nop; 0: nop; b.ne 0b
  EXPECT_FALSE(LoopsToStart({0xd503201f, 0x97ffffff}));              // 0: nop; bl 0b
}

TEST(Aarch64Code, ACutInstructionIsInvalid) {
  EXPECT_EQ(DescribeInstruction(kArch, MachineBytes({0x1f, 0x20, 0x03})), "invalid");
}

TEST(Aarch64Code, NoCallEndsAtAnUnalignedAddress) {
  EXPECT_EQ(DescribeCallBefore(kArch, MachineBytes({0}) + MachineWords({0xd63f0060})), "none");  // blr x3
}

TEST(Aarch64Code, TheTablesInstructionsAreTheAssemblers) {
  EXPECT_EQ(BytesOfCode(kArch.clear_frame_pointer), MachineWords({0xd280001d}));  // mov x29, 0
  EXPECT_EQ(BytesOfCode(kArch.plt.push), MachineWords({0xa9bf7bf0}));             // stp x16, x30, [sp, -16]!
  // mov x8, 139; svc 0
  EXPECT_EQ(BytesOfCode(kArch.signal_frame.trampoline), MachineWords({0xd2801168, 0xd4000001}));
}

}  // namespace
}  // namespace aarch64
}  // namespace xprof
