#include "host/symbols/disassembly/disassembler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "target/arch/arch.h"
#include "target/arch/host.h"

namespace xprof {
namespace {

using testing::ElementsAre;

std::vector<std::string> AssemblyOf(const std::string& architecture, const std::string& code,
                                    const std::vector<uint64_t>& known_starts = {}) {
  std::vector<std::string> lines;
  for (const Instruction& instruction :
       Disassemble(architecture, {.address = 0x100, .bytes = code}, known_starts)) {
    lines.push_back(instruction.text);
  }
  return lines;
}

TEST(Disassembly, EverySupportedMachineHasAWholeHostTable) {
  for (const std::string& name : SupportedMachineNames()) {
    const HostArch& arch = HostArchNamed(name);
    ASSERT_NE(arch.make_decoder, nullptr) << name;
    EXPECT_NE(arch.find_plt_stub, nullptr) << name;
    EXPECT_NE(arch.target_of_lone_jump, nullptr) << name;
  }
}

TEST(Disassembly, TheSameBytesMeanOtherThingsIn32BitCode) {
  EXPECT_THAT(AssemblyOf("x86_64", "\x55\xeb\xfd"), ElementsAre("push rbp", "jmp 0x100 <.L1>"));
  EXPECT_THAT(AssemblyOf("i686", "\x55"), ElementsAre("push ebp"));
}

TEST(Disassembly, AnUnknownAarch64InstructionCostsFourBytes) {
  EXPECT_THAT(AssemblyOf("aarch64", "\xff\xff\xff\xff\xc0\x03\x5f\xd6"),
              ElementsAre("(bytes ffffffff)", "ret"));
}

TEST(Disassembly, RiscvCodeMixesShortAndLongInstructions) {
  EXPECT_THAT(AssemblyOf("riscv64", "\x41\x11\x93\x08\xb0\x08\x82\x80"),
              ElementsAre("addi sp, sp, -16", "li a7, 139", "ret"));
}

TEST(Disassembly, OnlyAMachineWithoutADecoderNeedsAnExplanation) {
  for (const char* name : {"x86_64", "i686", "k1om", "aarch64", "riscv64"})
    EXPECT_EQ(WhyNotDisassembled(name), "") << name;
  EXPECT_THAT(WhyNotDisassembled("vax"), testing::HasSubstr("cannot disassemble vax"));
}

// The second has the encoding of AVX-512's kmovw, and the third one that x86-64 does not use.
TEST(Disassembly, KnightsCornersVectorInstructionsAreNotTakenForAvx512) {
  const std::string code = "\x62\xf1\xf9\x08\x58\x44\x24\x01\xc5\xf8\x92\xc8\xc4\xe0\x70\x74\x10\xc3";
  EXPECT_THAT(AssemblyOf("k1om", code), ElementsAre("vaddpd zmm0, zmm0, zmmword ptr [rsp+0x40]",
                                                    "kmov k1, eax", "jkzd k1, 0x121", "ret"));
  EXPECT_EQ(AssemblyOf("x86_64", code).front(), "(bytes 62f1f90858442401)");
}

TEST(Disassembly, Avx512IsNotTakenForKnightsCornersVectors) {
  const std::string code = "\x62\xf1\x7c\x49\x58\xc1";
  EXPECT_THAT(AssemblyOf("x86_64", code), ElementsAre("vaddps zmm0 {k1}, zmm0, zmm1"));
  EXPECT_THAT(AssemblyOf("k1om", code), ElementsAre("(bytes 62f17c4958c1)"));
}

// 0x06 is no instruction in 64-bit code, so nothing says where the next one starts but the jump over it.
TEST(Disassembly, WhatFollowsUnknownBytesIsNotGuessedAt) {
  EXPECT_THAT(AssemblyOf("x86_64", "\x74\x03\x06\x90\x90\xc3"),
              ElementsAre("je 0x105 <.L1>", "(bytes 069090)", "ret"));
}

TEST(Disassembly, CallsHaveTheNamesOfTheirTargets) {
  const CodeBlock block{.address = 0x100,
                        .bytes = std::string("\xe8\xfb\x00\x00\x00\x75\x09", 7),
                        .callees = {{.address = 0x110, .name = "main", .is_own_part = true},
                                    {.address = 0x200, .name = "_Z5solvev@plt"}}};
  const std::vector<Instruction> rows = Disassemble("x86_64", block, {});
  EXPECT_EQ(rows.at(0).text, "call 0x200 <solve@plt>");
  EXPECT_EQ(rows.at(1).text, "jne 0x110 <another part of main>");
}

// The first byte starts a move that would swallow the four after it.
TEST(Disassembly, NoInstructionReachesOverASampledAddress) {
  EXPECT_THAT(AssemblyOf("x86_64", "\xb8\x90\x90\x90\xc3", {0x101}),
              ElementsAre("(bytes b8)", "nop", "nop", "nop", "ret"));
}

TEST(Disassembly, AnUnknownMachinesCodeIsShownAsBytes) {
  EXPECT_THAT(AssemblyOf("vax", "\x01\x02\x03"), ElementsAre("(bytes 0102)", "(bytes 03)"));
  EXPECT_THAT(AssemblyOf("", "\x90"), ElementsAre("(bytes 90)"));
}

}  // namespace
}  // namespace xprof
