#include "target/unwind/cfi_program.h"

#include <dwarf.h>
#include <gtest/gtest.h>

#include "tests/unit/target/arch/described_instruction.h"

namespace xprof {
namespace {

// Code counts in units of 4, and offsets in units of -8. The CIE has the CFA at r7+8, and r16 at the CFA-8.
class CfiPrograms : public testing::Test {
 protected:
  static constexpr uint64_t kStart = 0x1000;
  static constexpr uint8_t kMinusTwo = 0x7e;  // As a signed LEB128.

  // The row in the manner of readelf, or "malformed".
  std::string RowOfBytes(const std::string& instructions, uint64_t link_address = kStart) const {
    const std::string initial = MachineBytes({DW_CFA_def_cfa, 7, 8, DW_CFA_offset | 16, 1});
    CfiProgram program;
    program.cie.code_alignment = 4;
    program.cie.data_alignment = -8;
    program.cie.return_register = return_register_;
    program.cie.pointer_encoding = DW_EH_PE_udata2;
    program.cie.instructions = ByteReader(initial);
    program.function_start = kStart;
    program.instructions = ByteReader(instructions);

    CfiRow row;
    const EncodedPointerReader pointers(instructions.data(), /*section_address=*/0, /*word_bytes=*/8);
    if (!RunCfiProgram(program, pointers, link_address, row)) return "malformed";

    std::string text = "r" + std::to_string(row.cfa_register) + SignedText(row.cfa_offset);
    if (!row.cfa_expression.empty()) text = "exp:" + row.cfa_expression.Rest();
    for (size_t number = 0; number < row.rules.size(); ++number) {
      if (!row.rules[number].is_unchanged())
        text += " r" + std::to_string(number) + "=" + Text(row.rules[number]);
    }
    return text;
  }

  std::string Row(std::initializer_list<uint8_t> instructions, uint64_t link_address = kStart) const {
    return RowOfBytes(MachineBytes(instructions), link_address);
  }

  uint64_t return_register_ = 16;

 private:
  static std::string Text(const RegisterRule& rule) {
    switch (rule.kind) {
      case RegisterRule::Kind::kAtOffset:
        return "c" + SignedText(rule.number);
      case RegisterRule::Kind::kIsOffset:
        return "v" + SignedText(rule.number);
      case RegisterRule::Kind::kInRegister:
        return "r" + std::to_string(rule.number);
      case RegisterRule::Kind::kAtExpression:
        return "exp:" + rule.expression.Rest();
      case RegisterRule::Kind::kIsExpression:
        return "vexp:" + rule.expression.Rest();
      default:
        return "u";
    }
  }
};

TEST_F(CfiPrograms, StartFromTheRowOfTheirCie) {
  EXPECT_EQ(Row({}), "r7+8 r16=c-8");
  EXPECT_EQ(Row({DW_CFA_nop, DW_CFA_GNU_args_size, 16, DW_CFA_AARCH64_negate_ra_state}), "r7+8 r16=c-8");
}

TEST_F(CfiPrograms, ARowHoldsFromItsLocationOn) {
  const auto expect_change_at = [&](std::initializer_list<uint8_t> advance, uint64_t link_address) {
    const std::string instructions = MachineBytes(advance) + MachineBytes({DW_CFA_def_cfa_offset, 32});
    EXPECT_EQ(RowOfBytes(instructions, link_address - 1), "r7+8 r16=c-8") << link_address;
    EXPECT_EQ(RowOfBytes(instructions, link_address), "r7+32 r16=c-8") << link_address;
  };
  expect_change_at({DW_CFA_advance_loc | 63}, kStart + 4 * 63);
  expect_change_at({DW_CFA_advance_loc1, 200}, kStart + 4 * 200);
  expect_change_at({DW_CFA_advance_loc2, 0, 1}, kStart + 4 * 0x100);
  expect_change_at({DW_CFA_advance_loc4, 0, 0, 1, 0}, kStart + 4 * 0x10000);
  expect_change_at({DW_CFA_set_loc, 0x34, 0x12}, 0x1234);
}

TEST_F(CfiPrograms, DefineTheCfa) {
  EXPECT_EQ(Row({DW_CFA_def_cfa, 6, 16}), "r6+16 r16=c-8");
  EXPECT_EQ(Row({DW_CFA_def_cfa_sf, 6, kMinusTwo}), "r6+16 r16=c-8");
  EXPECT_EQ(Row({DW_CFA_def_cfa_register, 6}), "r6+8 r16=c-8");
  EXPECT_EQ(Row({DW_CFA_def_cfa_offset_sf, kMinusTwo}), "r7+16 r16=c-8");
  EXPECT_EQ(Row({DW_CFA_def_cfa_expression, 2, 'a', 'b'}), "exp:ab r16=c-8");
  EXPECT_EQ(Row({DW_CFA_def_cfa_expression, 1, 'a', DW_CFA_def_cfa, 6, 16}), "r6+16 r16=c-8");
}

TEST_F(CfiPrograms, GiveRegistersEachKindOfRule) {
  EXPECT_EQ(Row({DW_CFA_offset | 3, 2}), "r7+8 r3=c-16 r16=c-8");
  EXPECT_EQ(Row({DW_CFA_offset_extended, 3, 2}), "r7+8 r3=c-16 r16=c-8");
  EXPECT_EQ(Row({DW_CFA_offset_extended_sf, 3, kMinusTwo}), "r7+8 r3=c+16 r16=c-8");
  EXPECT_EQ(Row({DW_CFA_GNU_negative_offset_extended, 3, 2}), "r7+8 r3=c+16 r16=c-8");
  EXPECT_EQ(Row({DW_CFA_val_offset, 3, 2}), "r7+8 r3=v-16 r16=c-8");
  EXPECT_EQ(Row({DW_CFA_val_offset_sf, 3, kMinusTwo}), "r7+8 r3=v+16 r16=c-8");
  EXPECT_EQ(Row({DW_CFA_register, 16, 5}), "r7+8 r16=r5");
  EXPECT_EQ(Row({DW_CFA_undefined, 16}), "r7+8 r16=u");
  EXPECT_EQ(Row({DW_CFA_same_value, 16}), "r7+8");
  EXPECT_EQ(Row({DW_CFA_expression, 16, 1, 'a'}), "r7+8 r16=exp:a");
  EXPECT_EQ(Row({DW_CFA_val_expression, 16, 1, 'a'}), "r7+8 r16=vexp:a");
}

TEST_F(CfiPrograms, RestoreARegisterToItsRuleInTheCie) {
  EXPECT_EQ(Row({DW_CFA_undefined, 16, DW_CFA_restore | 16}), "r7+8 r16=c-8");
  EXPECT_EQ(Row({DW_CFA_offset | 3, 2, DW_CFA_restore_extended, 3}), "r7+8 r16=c-8");
}

TEST_F(CfiPrograms, RememberRowsOnAStack) {
  const std::string nested =
      MachineBytes({DW_CFA_remember_state, DW_CFA_def_cfa_offset, 16, DW_CFA_remember_state,
                    DW_CFA_def_cfa_offset, 24, DW_CFA_undefined, 16, DW_CFA_restore_state});
  EXPECT_EQ(RowOfBytes(nested), "r7+16 r16=c-8");
  EXPECT_EQ(RowOfBytes(nested + MachineBytes({DW_CFA_restore_state})), "r7+8 r16=c-8");
}

TEST_F(CfiPrograms, IgnoreVectorRegisters) {
  EXPECT_EQ(Row({DW_CFA_offset_extended, 72, 2, DW_CFA_restore_extended, 73}), "r7+8 r16=c-8");
}

TEST_F(CfiPrograms, MalformedOnesGiveNoRow) {
  EXPECT_EQ(Row({DW_CFA_restore_state}), "malformed");
  EXPECT_EQ(RowOfBytes(std::string(100, DW_CFA_remember_state)), "malformed");
  EXPECT_EQ(Row({DW_CFA_def_cfa, 7}), "malformed");
  EXPECT_EQ(Row({DW_CFA_def_cfa_expression, 9, 0}), "malformed");
  EXPECT_EQ(Row({DW_CFA_high_user, 0, 0}), "malformed");
  return_register_ = kRegisterCount;
  EXPECT_EQ(Row({}), "malformed");
}

}  // namespace
}  // namespace xprof
