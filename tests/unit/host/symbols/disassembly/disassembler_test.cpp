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
    EXPECT_NE(arch.undecoded_bytes, nullptr) << name;
    EXPECT_NE(arch.find_plt_stub, nullptr) << name;
    EXPECT_NE(arch.target_of_lone_jump, nullptr) << name;
  }
}

TEST(Disassembly, TheSameBytesMeanOtherThingsIn32BitCode) {
  EXPECT_THAT(AssemblyOf("x86_64", "\x55\xeb\xfd"), ElementsAre("push rbp", "jmp 0x100"));
  EXPECT_THAT(AssemblyOf("i686", "\x55"), ElementsAre("push ebp"));
}

TEST(Disassembly, AnUnknownAarch64InstructionCostsFourBytes) {
  EXPECT_THAT(AssemblyOf("aarch64", "\xff\xff\xff\xff\xc0\x03\x5f\xd6"),
              ElementsAre("(bytes ffffffff)", "ret"));
}

// Debian 12 has Capstone 4, which knows no RISC-V.
TEST(Disassembly, RiscvCodeHasARowForEachInstructionWithOrWithoutADecoder) {
  const std::vector<std::string> lines = AssemblyOf("riscv64", "\x41\x11\x93\x08\xb0\x08\x82\x80");
  const std::string why_not = WhyNotDisassembled("riscv64");
  if (why_not.empty()) {
    EXPECT_THAT(lines,
                ElementsAre(testing::HasSubstr("sp"), testing::HasSubstr("a7"), testing::HasSubstr("r")));
    return;
  }
  EXPECT_THAT(lines, ElementsAre("(bytes 4111)", "(bytes 9308b008)", "(bytes 8280)"));
  EXPECT_THAT(why_not, testing::HasSubstr("Capstone 5"));
}

TEST(Disassembly, OnlyAMachineWithoutADecoderNeedsAnExplanation) {
  for (const char* name : {"x86_64", "i686", "k1om", "aarch64"})
    EXPECT_EQ(WhyNotDisassembled(name), "") << name;
  EXPECT_THAT(WhyNotDisassembled("vax"), testing::HasSubstr("cannot disassemble vax"));
}

// The first is a vaddpd, and the second a kmov, which Capstone would take for AVX-512's kmovw. The third is a
// jkzd, whose opcode is in a map that x86-64 has no vector instructions in.
TEST(Disassembly, KnightsCornersVectorInstructionsAreNotTakenForAvx512) {
  const std::string undecoded = "(Knights Corner vector instruction, not decoded: ";
  EXPECT_THAT(AssemblyOf("k1om", "\x62\xf1\xf9\x08\x58\x44\x24\x01\xc5\xf8\x92\xc8\xc4\xe0\x70\x74\x10\xc3"),
              ElementsAre(undecoded + "62f1f90858442401)", undecoded + "c5f892c8)", undecoded + "c4e0707410)",
                          "ret"));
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
