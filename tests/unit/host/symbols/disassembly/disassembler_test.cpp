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
    EXPECT_NE(arch.make_decoder(), nullptr) << name;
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
