#include "target/unwind/dwarf_expression.h"

#include <dwarf.h>
#include <gtest/gtest.h>

#include <optional>

#include "tests/unit/target/arch/described_instruction.h"

namespace xprof {
namespace {

class DwarfExpressions : public testing::Test {
 protected:
  static constexpr uint8_t kMinusOne = 0x7f;  // As a signed LEB128.
  static constexpr uint64_t kWordAtEight = 0x1122334455667788;

  std::optional<int64_t> EvaluateBytes(const std::string& expression) {
    uint64_t result = 0;
    if (!EvaluateCfaExpression(ByteReader(expression), {*arch_, registers_, memory_}, result)) return {};
    return static_cast<int64_t>(result);
  }

  std::optional<int64_t> Evaluate(std::initializer_list<uint8_t> expression) {
    return EvaluateBytes(MachineBytes(expression));
  }

  std::optional<int64_t> Combine(int64_t left, uint8_t operation, int64_t right) {
    std::string expression;
    for (const int64_t operand : {left, right}) {
      expression += MachineBytes({DW_OP_const8s});
      AppendFixed(expression, operand);
    }
    return EvaluateBytes(expression + MachineBytes({operation}));
  }

  const Arch* arch_ = &aarch64::kArch;
  Registers registers_;
  StackMemory memory_{8, reinterpret_cast<const char*>(&kWordAtEight), sizeof kWordAtEight};
};

TEST_F(DwarfExpressions, ConstantsHaveTheirSizeAndSign) {
  EXPECT_EQ(Evaluate({DW_OP_lit0}), 0);
  EXPECT_EQ(Evaluate({DW_OP_lit31}), 31);
  EXPECT_EQ(Evaluate({DW_OP_const1u, 0xff}), 255);
  EXPECT_EQ(Evaluate({DW_OP_const1s, 0xff}), -1);
  EXPECT_EQ(Evaluate({DW_OP_const2u, 0xfe, 0xff}), 65534);
  EXPECT_EQ(Evaluate({DW_OP_const2s, 0xfe, 0xff}), -2);
  EXPECT_EQ(Evaluate({DW_OP_const4u, 0xfd, 0xff, 0xff, 0xff}), 0xfffffffd);
  EXPECT_EQ(Evaluate({DW_OP_const4s, 0xfd, 0xff, 0xff, 0xff}), -3);
  EXPECT_EQ(Evaluate({DW_OP_const8u, 0, 0, 0, 0, 1, 0, 0, 0}), int64_t{1} << 32);
  EXPECT_EQ(Evaluate({DW_OP_constu, 0xb9, 0x64}), 12857);
  EXPECT_EQ(Evaluate({DW_OP_consts, 0x80, 0x7f}), -128);
}

TEST_F(DwarfExpressions, TheStackIsRearrangedAsTheStandardShows) {
  // Three values, and then the digits of the top three as one number, top first.
  const auto top_three_after = [&](std::initializer_list<uint8_t> operations) {
    const std::string shift_and_add = MachineBytes({DW_OP_lit10, DW_OP_mul, DW_OP_plus});
    return EvaluateBytes(MachineBytes({DW_OP_lit4, DW_OP_lit3, DW_OP_lit2, DW_OP_lit1}) +
                         MachineBytes(operations) + shift_and_add + shift_and_add);
  };
  EXPECT_EQ(top_three_after({DW_OP_nop}), 123);
  EXPECT_EQ(top_three_after({DW_OP_dup}), 112);
  EXPECT_EQ(top_three_after({DW_OP_drop}), 234);
  EXPECT_EQ(top_three_after({DW_OP_over}), 212);
  EXPECT_EQ(top_three_after({DW_OP_pick, 3}), 412);
  EXPECT_EQ(top_three_after({DW_OP_swap}), 213);
  EXPECT_EQ(top_three_after({DW_OP_rot}), 231);
}

TEST_F(DwarfExpressions, ArithmeticTakesTheTopAsItsRightOperand) {
  EXPECT_EQ(Combine(12, DW_OP_and, 10), 8);
  EXPECT_EQ(Combine(12, DW_OP_or, 10), 14);
  EXPECT_EQ(Combine(12, DW_OP_xor, 10), 6);
  EXPECT_EQ(Combine(12, DW_OP_minus, 10), 2);
  EXPECT_EQ(Combine(-12, DW_OP_div, 5), -2);
  EXPECT_EQ(Combine(12, DW_OP_mod, 5), 2);
  EXPECT_EQ(Combine(3, DW_OP_shl, 4), 48);
  EXPECT_EQ(Combine(-1, DW_OP_shr, 60), 15);
  EXPECT_EQ(Combine(-32, DW_OP_shra, 4), -2);
  EXPECT_EQ(Evaluate({DW_OP_consts, kMinusOne, DW_OP_abs}), 1);
  EXPECT_EQ(Evaluate({DW_OP_lit5, DW_OP_abs}), 5);
  EXPECT_EQ(Evaluate({DW_OP_lit5, DW_OP_neg}), -5);
  EXPECT_EQ(Evaluate({DW_OP_lit5, DW_OP_not}), -6);
  EXPECT_EQ(Evaluate({DW_OP_lit5, DW_OP_plus_uconst, 0x7f}), 132);
}

TEST_F(DwarfExpressions, ComparisonsAreSigned) {
  for (const int64_t left : {-1, 0, 1}) {
    EXPECT_EQ(Combine(left, DW_OP_eq, 0), left == 0);
    EXPECT_EQ(Combine(left, DW_OP_ne, 0), left != 0);
    EXPECT_EQ(Combine(left, DW_OP_lt, 0), left < 0);
    EXPECT_EQ(Combine(left, DW_OP_le, 0), left <= 0);
    EXPECT_EQ(Combine(left, DW_OP_gt, 0), left > 0);
    EXPECT_EQ(Combine(left, DW_OP_ge, 0), left >= 0);
  }
}

TEST_F(DwarfExpressions, NoOperandMakesTheMachineTrap) {
  EXPECT_EQ(Combine(1, DW_OP_div, 0), std::nullopt);
  EXPECT_EQ(Combine(1, DW_OP_mod, 0), std::nullopt);
  EXPECT_EQ(Combine(INT64_MIN, DW_OP_div, -1), INT64_MIN);
  EXPECT_EQ(Combine(1, DW_OP_shl, 64), 0);
  EXPECT_EQ(Combine(-1, DW_OP_shr, 64), 0);
  EXPECT_EQ(Combine(-8, DW_OP_shra, 64), -1);
}

TEST_F(DwarfExpressions, BranchesCountFromTheirEnd) {
  EXPECT_EQ(Evaluate({DW_OP_lit1, DW_OP_skip, 1, 0, DW_OP_lit2}), 1);
  EXPECT_EQ(Evaluate({DW_OP_lit1, DW_OP_lit7, DW_OP_bra, 1, 0, DW_OP_lit2}), 1);
  EXPECT_EQ(Evaluate({DW_OP_lit1, DW_OP_lit0, DW_OP_bra, 1, 0, DW_OP_lit2}), 2);
  // This counts down from three.
  EXPECT_EQ(Evaluate({DW_OP_lit3, DW_OP_lit1, DW_OP_minus, DW_OP_dup, DW_OP_bra, 0xfa, 0xff}), 0);
}

TEST_F(DwarfExpressions, MalformedOnesHaveNoValue) {
  EXPECT_EQ(Evaluate({}), std::nullopt);
  EXPECT_EQ(Evaluate({DW_OP_lit1, DW_OP_plus}), std::nullopt);
  EXPECT_EQ(Evaluate({DW_OP_lit1, DW_OP_lit1, DW_OP_rot}), std::nullopt);
  EXPECT_EQ(Evaluate({DW_OP_lit1, DW_OP_over}), std::nullopt);
  EXPECT_EQ(Evaluate({DW_OP_const2u, 1}), std::nullopt);
  EXPECT_EQ(Evaluate({DW_OP_lit1, DW_OP_lit1, DW_OP_xderef}), std::nullopt);
  EXPECT_EQ(Evaluate({DW_OP_lit1, DW_OP_skip, 9, 0}), std::nullopt);
  EXPECT_EQ(Evaluate({DW_OP_lit1, DW_OP_skip, 0xf0, 0xff}), std::nullopt);
  EXPECT_EQ(Evaluate({DW_OP_lit1, DW_OP_skip, 0xfd, 0xff}), std::nullopt) << "it loops for ever";
  EXPECT_EQ(EvaluateBytes(std::string(100, DW_OP_lit1)), std::nullopt) << "it overflows the stack";
}

TEST_F(DwarfExpressions, OnlyKnownRegistersAreRead) {
  registers_.Set(31, 100);
  EXPECT_EQ(Evaluate({DW_OP_breg31, kMinusOne}), 99);
  EXPECT_EQ(Evaluate({DW_OP_bregx, 31, 2}), 102);
  EXPECT_EQ(Evaluate({DW_OP_breg0, 0}), std::nullopt);
  EXPECT_EQ(Evaluate({DW_OP_bregx, 63, 0}), std::nullopt);
}

TEST_F(DwarfExpressions, TheVectorLengthIsARegisterOnlyWhereItExistsAndIsKnown) {
  EXPECT_EQ(Evaluate({DW_OP_bregx, 46, 0}), std::nullopt);
  registers_.vector_granules = 4;
  EXPECT_EQ(Evaluate({DW_OP_bregx, 46, 1}), 5);
  arch_ = &x86_64::kArch;
  EXPECT_EQ(Evaluate({DW_OP_bregx, 46, 1}), std::nullopt);
}

TEST_F(DwarfExpressions, MemoryIsReadInTheGivenSize) {
  EXPECT_EQ(Evaluate({DW_OP_lit8, DW_OP_deref}), kWordAtEight);
  EXPECT_EQ(Evaluate({DW_OP_lit8, DW_OP_deref_size, 2}), 0x7788);
  EXPECT_EQ(Evaluate({DW_OP_deref}), std::nullopt);
  EXPECT_FALSE(memory_.missed()) << "a malformed expression is no sign of a short copy";
  EXPECT_EQ(Evaluate({DW_OP_lit9, DW_OP_deref}), std::nullopt);
  EXPECT_TRUE(memory_.missed());
}

TEST_F(DwarfExpressions, ARegistersExpressionStartsWithTheCfa) {
  const std::string expression = MachineBytes({DW_OP_lit8, DW_OP_minus});
  uint64_t result = 0;
  ASSERT_TRUE(EvaluateRegisterExpression(ByteReader(expression), {*arch_, registers_, memory_}, 100, result));
  EXPECT_EQ(result, 92U);
}

}  // namespace
}  // namespace xprof
