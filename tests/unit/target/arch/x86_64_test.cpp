// The bytes in this file are what the GNU assembler makes of the comment beside them.
#include <gtest/gtest.h>

#include "tests/unit/target/arch/described_instruction.h"

namespace xprof {
namespace x86_64 {
namespace {

using Code = std::initializer_list<uint8_t>;

std::string Decoded(Code code) { return DescribeInstruction(kArch, MachineBytes(code)); }
std::string CallEnding(Code code) { return DescribeCallBefore(kArch, MachineBytes(code)); }
bool LoopsToStart(Code code) { return kArch.jumps_to_start(MachineBytes(code)); }

TEST(X86Code, DirectTransfersCountFromTheirEnd) {
  EXPECT_EQ(Decoded({0xe8, 0x10, 0x00, 0x00, 0x00}), "call +16");           // call .+21
  EXPECT_EQ(Decoded({0xeb, 0xf8}), "jump -8");                              // jmp .-6
  EXPECT_EQ(Decoded({0xe9, 0x2c, 0x01, 0x00, 0x00}), "jump +300");          // jmp .+305
  EXPECT_EQ(Decoded({0x75, 0x05}), "branch +5");                            // jne .+7
  EXPECT_EQ(Decoded({0x0f, 0x8c, 0xd4, 0xfe, 0xff, 0xff}), "branch -300");  // jl .-294
  EXPECT_EQ(Decoded({0xe2, 0xfe}), "branch -2");                            // loop .
}

TEST(X86Code, OnlyAJumpThroughAFixedSlotIsAStubs) {
  EXPECT_EQ(Decoded({0xff, 0xd0}), "indirect call");                                // call *%rax
  EXPECT_EQ(Decoded({0xff, 0x53, 0x08}), "indirect call");                          // call *8(%rbx)
  EXPECT_EQ(Decoded({0xff, 0xe0}), "indirect jump");                                // jmp *%rax
  EXPECT_EQ(Decoded({0xff, 0x24, 0xc5, 0x40, 0x00, 0x00, 0x00}), "indirect jump");  // jmp *64(,%rax,8)
  EXPECT_EQ(Decoded({0xff, 0x25, 0x40, 0x00, 0x00, 0x00}), "stub jump");            // jmp *64(%rip)
}

TEST(X86Code, ReturnsAndTrapsEndAPath) {
  EXPECT_EQ(Decoded({0xc3}), "return");              // ret
  EXPECT_EQ(Decoded({0xc2, 0x08, 0x00}), "return");  // ret $8
  EXPECT_EQ(Decoded({0xf3, 0xc3}), "return");        // rep ret
  EXPECT_EQ(Decoded({0xcc}), "trap");                // int3
  EXPECT_EQ(Decoded({0xf4}), "trap");                // hlt
  EXPECT_EQ(Decoded({0x0f, 0x0b}), "trap");          // ud2
  EXPECT_EQ(Decoded({0x48, 0xcf}), "trap");          // iretq
}

TEST(X86Code, PushesAndPopsMoveTheStackByAWord) {
  EXPECT_EQ(Decoded({0x55}), "[sp-8]=fp sp=sp-8");                         // push %rbp
  EXPECT_EQ(Decoded({0x41, 0x55}), "[sp-8]=? sp=sp-8");                    // push %r13
  EXPECT_EQ(Decoded({0x6a, 0x01}), "[sp-8]=? sp=sp-8");                    // push $1
  EXPECT_EQ(Decoded({0xff, 0x70, 0x08}), "[sp-8]=? sp=sp-8");              // push 8(%rax)
  EXPECT_EQ(Decoded({0x9c}), "[sp-8]=? sp=sp-8");                          // pushf
  EXPECT_EQ(Decoded({0x5d}), "fp=[sp+0] sp=sp+8");                         // pop %rbp
  EXPECT_EQ(Decoded({0x41, 0x5d}), "sp=sp+8");                             // pop %r13
  EXPECT_EQ(Decoded({0x8f, 0x00}), "sp=sp+8");                             // pop (%rax)
  EXPECT_EQ(Decoded({0xc8, 0x10, 0x00, 0x00}), "[sp-8]=fp fp=sp-8 sp=?");  // enter $16, $0
  EXPECT_EQ(Decoded({0xc9}), "sp=fp+0 fp=[sp+0] sp=sp+8");                 // leave
}

TEST(X86Code, WholeMovesAreFollowed) {
  EXPECT_EQ(Decoded({0x48, 0x89, 0xe5}), "fp=sp+0");                              // mov %rsp, %rbp
  EXPECT_EQ(Decoded({0x48, 0x8b, 0xe5}), "sp=fp+0");                              // {load} mov %rbp, %rsp
  EXPECT_EQ(Decoded({0x48, 0x89, 0x6c, 0x24, 0x10}), "[sp+16]=fp");               // mov %rbp, 16(%rsp)
  EXPECT_EQ(Decoded({0x48, 0x8b, 0xad, 0x00, 0xff, 0xff, 0xff}), "fp=[fp-256]");  // mov -256(%rbp), %rbp
  EXPECT_EQ(Decoded({0x48, 0x8d, 0x65, 0xd8}), "sp=fp-40");                       // lea -40(%rbp), %rsp
  EXPECT_EQ(Decoded({0x48, 0x83, 0xec, 0x18}), "sp=sp-24");                       // sub $24, %rsp
  EXPECT_EQ(Decoded({0x48, 0x81, 0xc4, 0x00, 0x10, 0x00, 0x00}), "sp=sp+4096");   // add $4096, %rsp
}

TEST(X86Code, OtherWritesLoseTheRegister) {
  EXPECT_EQ(Decoded({0x48, 0x83, 0xe4, 0xe0}), "sp=?");                    // and $-32, %rsp
  EXPECT_EQ(Decoded({0x48, 0x29, 0xc4}), "sp=?");                          // sub %rax, %rsp
  EXPECT_EQ(Decoded({0x48, 0x03, 0x28}), "fp=?");                          // add (%rax), %rbp
  EXPECT_EQ(Decoded({0x31, 0xed}), "fp=?");                                // xor %ebp, %ebp
  EXPECT_EQ(Decoded({0x83, 0xc5, 0x08}), "fp=?");                          // add $8, %ebp
  EXPECT_EQ(Decoded({0x89, 0xe5}), "fp=?");                                // mov %esp, %ebp
  EXPECT_EQ(Decoded({0x8b, 0x2c, 0x24}), "fp=?");                          // mov (%rsp), %ebp
  EXPECT_EQ(Decoded({0xbd, 0x01, 0x00, 0x00, 0x00}), "fp=?");              // mov $1, %ebp
  EXPECT_EQ(Decoded({0x48, 0xc7, 0xc5, 0xff, 0xff, 0xff, 0xff}), "fp=?");  // mov $-1, %rbp
  EXPECT_EQ(Decoded({0x48, 0x8d, 0x2c, 0x04}), "fp=?");                    // lea (%rsp,%rax), %rbp
  EXPECT_EQ(Decoded({0x4a, 0x8d, 0x2c, 0x24}), "fp=?");                    // lea (%rsp,%r12), %rbp
  EXPECT_EQ(Decoded({0x8d, 0x6c, 0x24, 0x08}), "fp=?");                    // lea 8(%rsp), %ebp
  EXPECT_EQ(Decoded({0x48, 0x95}), "fp=?");                                // xchg %rax, %rbp
  EXPECT_EQ(Decoded({0x48, 0x87, 0xec}), "fp=? sp=?");                     // xchg %rbp, %rsp
  EXPECT_EQ(Decoded({0x48, 0x63, 0xe8}), "fp=?");                          // movslq %eax, %rbp
  EXPECT_EQ(Decoded({0x0f, 0xb6, 0xe8}), "fp=?");                          // movzbl %al, %ebp
  EXPECT_EQ(Decoded({0x48, 0x0f, 0x44, 0xe8}), "fp=?");                    // cmove %rax, %rbp
}

TEST(X86Code, ComparisonsAndOtherRegistersChangeNothing) {
  EXPECT_EQ(Decoded({0x48, 0x39, 0xc4}), "");        // cmp %rax, %rsp
  EXPECT_EQ(Decoded({0x48, 0x83, 0xfd, 0x08}), "");  // cmp $8, %rbp
  EXPECT_EQ(Decoded({0x49, 0x83, 0xec, 0x08}), "");  // sub $8, %r12
  EXPECT_EQ(Decoded({0x49, 0x89, 0xe5}), "");        // mov %rsp, %r13
  EXPECT_EQ(Decoded({0x48, 0xff, 0x04, 0x24}), "");  // incq (%rsp)
}

TEST(X86Code, PaddingIsKnown) {
  EXPECT_EQ(Decoded({0x90}), "padding");                    // nop
  EXPECT_EQ(Decoded({0x0f, 0x1f, 0x04, 0x00}), "padding");  // nopl 0(%rax,%rax)
  EXPECT_EQ(Decoded({0xf3, 0x0f, 0x1e, 0xfa}), "padding");  // endbr64
}

TEST(X86Code, EachFormOfOperandHasItsLength) {
  // movabs $0x1122334455667788, %rax
  EXPECT_EQ(Decoded({0x48, 0xb8, 0x88, 0x77, 0x66, 0x55, 0x44, 0x33, 0x22, 0x11}), "");
  EXPECT_EQ(Decoded({0x66, 0xb8, 0x01, 0x00}), "");  // mov $1, %ax
  // movabs 0x1122334455667788, %al
  EXPECT_EQ(Decoded({0xa0, 0x88, 0x77, 0x66, 0x55, 0x44, 0x33, 0x22, 0x11}), "");
  EXPECT_EQ(Decoded({0x67, 0xa0, 0x44, 0x33, 0x22, 0x11}), "");        // addr32 mov 0x11223344, %al
  EXPECT_EQ(Decoded({0xf6, 0x00, 0x01}), "");                          // testb $1, (%rax)
  EXPECT_EQ(Decoded({0xf7, 0x00, 0x01, 0x00, 0x00, 0x00}), "");        // testl $1, (%rax)
  EXPECT_EQ(Decoded({0xf7, 0x10}), "");                                // notl (%rax)
  EXPECT_EQ(Decoded({0x66, 0x0f, 0x38, 0x00, 0xd1}), "");              // pshufb %xmm1, %xmm2
  EXPECT_EQ(Decoded({0x66, 0x0f, 0x3a, 0x0f, 0xd1, 0x01}), "");        // palignr $1, %xmm1, %xmm2
  EXPECT_EQ(Decoded({0xc5, 0xf8, 0x77}), "");                          // vzeroupper
  EXPECT_EQ(Decoded({0xc4, 0xe3, 0xfd, 0x00, 0xd1, 0x01}), "");        // vpermq $1, %ymm1, %ymm2
  EXPECT_EQ(Decoded({0x62, 0xf1, 0x74, 0x48, 0x58, 0x68, 0x01}), "");  // vaddps 64(%rax), %zmm1, %zmm5
  EXPECT_EQ(Decoded({0x62, 0xf1, 0x7e, 0x48, 0x7a, 0xd1}), "");        // vcvtudq2pd %ymm1, %zmm2
  EXPECT_EQ(Decoded({0xc5, 0xf8, 0x90, 0xd1}), "");                    // kmovw %k1, %k2
}

TEST(X86Code, EveryFormOfCallIsFoundFromItsEnd) {
  EXPECT_EQ(CallEnding({0xe8, 0x9c, 0xff, 0xff, 0xff}), "direct -100");           // call .-95
  EXPECT_EQ(CallEnding({0xff, 0xd0}), "indirect");                                // call *%rax
  EXPECT_EQ(CallEnding({0x41, 0xff, 0xd4}), "indirect");                          // call *%r12
  EXPECT_EQ(CallEnding({0xff, 0x10}), "indirect");                                // call *(%rax)
  EXPECT_EQ(CallEnding({0xff, 0x14, 0x24}), "indirect");                          // call *(%rsp)
  EXPECT_EQ(CallEnding({0xff, 0x50, 0x08}), "indirect");                          // call *8(%rax)
  EXPECT_EQ(CallEnding({0xff, 0x54, 0x24, 0x08}), "indirect");                    // call *8(%rsp)
  EXPECT_EQ(CallEnding({0xff, 0x90, 0x00, 0x02, 0x00, 0x00}), "indirect");        // call *512(%rax)
  EXPECT_EQ(CallEnding({0xff, 0x15, 0x00, 0x02, 0x00, 0x00}), "indirect");        // call *512(%rip)
  EXPECT_EQ(CallEnding({0xff, 0x94, 0x24, 0x00, 0x02, 0x00, 0x00}), "indirect");  // call *512(%rsp)
  EXPECT_EQ(CallEnding({0xff, 0x14, 0xc5, 0x00, 0x02, 0x00, 0x00}), "indirect");  // call *512(,%rax,8)
}

TEST(X86Code, AJumpOrACallFurtherBackIsNone) {
  EXPECT_EQ(CallEnding({0xff, 0xe0}), "none");                    // jmp *%rax
  EXPECT_EQ(CallEnding({0xe9, 0xfb, 0x01, 0x00, 0x00}), "none");  // jmp .+512
  EXPECT_EQ(CallEnding({0xff, 0xd0, 0x90}), "none");              // call *%rax; nop
  EXPECT_EQ(CallEnding({0xff, 0x50, 0x08, 0x90}), "none");        // call *8(%rax); nop
}

TEST(X86Code, OnlyAJumpToTheFirstByteLoopsToTheStart) {
  EXPECT_TRUE(LoopsToStart({0x90, 0xeb, 0xfd}));                          // 0: nop; jmp 0b
  EXPECT_TRUE(LoopsToStart({0x90, 0x75, 0xfd}));                          // 0: nop; jne 0b
  EXPECT_TRUE(LoopsToStart({0x90, 0xe9, 0xfa, 0xff, 0xff, 0xff}));        // 0: nop; {disp32} jmp 0b
  EXPECT_TRUE(LoopsToStart({0x90, 0x0f, 0x85, 0xf9, 0xff, 0xff, 0xff}));  // 0: nop; {disp32} jne 0b
  EXPECT_FALSE(LoopsToStart({0x90, 0x90, 0x75, 0xfd}));                   // nop; 0: nop; jne 0b
  EXPECT_FALSE(LoopsToStart({0x90, 0xe8, 0xfa, 0xff, 0xff, 0xff}));       // 0: nop; call 0b
}

TEST(X86Code, BadOrCutBytesAreInvalid) {
  EXPECT_EQ(Decoded({}), "invalid");
  EXPECT_EQ(Decoded({0x06}), "invalid") << "push %es exists only in 32-bit code";
  EXPECT_EQ(Decoded({0xe8, 0x00, 0x00}), "invalid") << "a call without its whole distance";
  EXPECT_EQ(Decoded({0xc4, 0xe0, 0x78, 0x58, 0xc0}), "invalid") << "VEX has no map 0";
}

TEST(X86Code, AnInstructionHasAtMostFifteenBytes) {
  EXPECT_EQ(DescribeInstruction(kArch, std::string(14, '\x66') + '\x90'), "padding");
  EXPECT_EQ(DescribeInstruction(kArch, std::string(15, '\x66') + '\x90'), "invalid");
}

TEST(X86Code, TheSameBytesMayEndBothKindsOfCall) {
  EXPECT_EQ(CallEnding({0xe8, 0x00, 0x00, 0xff, 0xd0}), "direct -788594688 or indirect");
}

TEST(X86Code, TheTablesInstructionsAreTheAssemblers) {
  EXPECT_EQ(BytesOfCode(kArch.clear_frame_pointer), MachineBytes({0x31, 0xed}));  // xor %ebp, %ebp
  EXPECT_EQ(BytesOfCode(kArch.push_frame_pointer), MachineBytes({0x55}));         // push %rbp
  // mov $15, %rax; syscall
  EXPECT_EQ(BytesOfCode(kArch.signal_frame.trampoline),
            MachineBytes({0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05}));
}

}  // namespace
}  // namespace x86_64
}  // namespace xprof
