#include "host/symbols/elf/function_starts.h"

#include <gmock/gmock.h>

#include "tests/unit/target/arch/described_instruction.h"

namespace xprof {
namespace {

std::vector<uint64_t> RiscvFunctionStarts(std::initializer_list<uint32_t> code) {
  return FindFunctionStarts(riscv64::kArch, /*address=*/0x100, RiscvCode(code));
}

TEST(FunctionStarts, AFunctionWithoutAFrameIsKnownByACallOfIt) {
  // jal 1f; ret; 1: ret; ret
  EXPECT_THAT(RiscvFunctionStarts({0x006000ef, 0x8082, 0x8082, 0x8082}), testing::ElementsAre(0x100, 0x106));
}

TEST(FunctionStarts, APrologueAfterAReturnAndPaddingStartsOne) {
  // ret; nop; addi sp, sp, -16; addi sp, sp, -16
  EXPECT_THAT(RiscvFunctionStarts({0x8082, 0x0001, 0x1141, 0x1141}), testing::ElementsAre(0x100, 0x104));
}

TEST(FunctionStarts, APrologueThatWasPutOffStartsNone) {
  // bnez a0, 1f; ret; 1: addi sp, sp, -16
  EXPECT_THAT(RiscvFunctionStarts({0xe111, 0x8082, 0x1141}), testing::ElementsAre(0x100));
}

TEST(FunctionStarts, BytesThatAreNoCodeArePassedOver) {
  EXPECT_THAT(RiscvFunctionStarts({0xffffffff, 0xffffffff}), testing::ElementsAre(0x100));
}

}  // namespace
}  // namespace xprof
