// The rules that come from instructions alone. See system_library_test.cpp for those of real code.
#include "target/unwind/derived_rules.h"

#include <gmock/gmock.h>

#include "tests/unit/target/unwind/made_program.h"

namespace xprof {
namespace {

class RuleDerivation : public testing::TestWithParam<const Arch*> {
 protected:
  using Kind = CompactRule::Kind;

  CompactRule RuleAt(uint64_t pc) const { return program_.Module().RuleAt(pc); }
  CompactRule RuleAtReturn(uint64_t pc) const { return program_.Module().RuleAtReturn(pc); }

  // The rule after `save_`.
  auto IsRuleOfSmallFrame() const {
    return testing::FieldsAre(Kind::kFromSp, /*is_derived=*/true, 16, -8, 0);
  }

  MadeProgram program_{GetParam()};
  const uint64_t start_ = program_.Append(program_.Code({0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc}, {0, 0}));
  // push %rbx, or stp x19,x30,[sp,-16]!
  const std::string save_ = program_.Code({0x53}, {0xa9bf7bf3});
  const std::string restore_ = program_.Code({0x5b}, {0xa8c17bf3});
  const std::string nop_ = program_.Code({0x0f, 0x1f, 0x00}, {0xd503201f});
  const std::string endless_loop_ = program_.Code({0xeb, 0xfe}, {0x14000000});
  const std::string indirect_jump_ = program_.Code({0xff, 0xe0}, {0xd61f0000});
};

TEST_P(RuleDerivation, FollowsABranchPastAPathThatEnds) {
  const uint64_t pc = program_.Append(save_);
  program_.Append(program_.Code({0x75, 0x01}, {0x54000041}));  // It skips the trap if not equal.
  program_.AppendTrap();
  program_.Append(restore_);
  program_.AppendReturn();
  EXPECT_THAT(RuleAt(pc), IsRuleOfSmallFrame());
}

TEST_P(RuleDerivation, FollowsATailCallThatSavesTheFramePointerAgain) {
  // pop %rbp; push %rbx; push %rbp; pop %rbp; pop %rbx
  // ldp x29,x30,[sp],16; stp x29,x30,[sp,-32]!; ldp x29,x30,[sp],32
  program_.Append(program_.Code({0x5d, 0x53, 0x55, 0x5d, 0x5b}, {0xa8c17bfd, 0xa9be7bfd, 0xa8c27bfd}));
  program_.AppendReturn();
  EXPECT_THAT(RuleAt(start_), testing::FieldsAre(Kind::kFromSp, /*is_derived=*/true, 16, -8, -16));
}

TEST_P(RuleDerivation, TakesAnIndirectJumpForATailCallOnlyOnceTheFrameIsGone) {
  program_.Append(restore_ + indirect_jump_);
  EXPECT_THAT(RuleAt(start_), IsRuleOfSmallFrame());
  EXPECT_EQ(RuleAt(start_ + restore_.size()).kind, Kind::kMissing);
}

TEST_P(RuleDerivation, GivesTheCasesOfASwitchTheFrameOfItsJump) {
  const uint64_t in_case = program_.Append(save_ + indirect_jump_);
  program_.Append(endless_loop_);
  program_.AddSymbol(start_);
  EXPECT_EQ(RuleAt(in_case).kind, Kind::kFromSp);
  EXPECT_EQ(RuleAt(in_case).cfa_offset, 16);
}

TEST_P(RuleDerivation, TakesTheReturnAddressFromItsSlotAfterACall) {
  program_.Append(save_);
  const uint64_t after_call = program_.AppendCall(start_);
  program_.AddSymbol(start_);
  program_.AppendReturn();  // This is the next function's.
  EXPECT_THAT(RuleAtReturn(after_call), IsRuleOfSmallFrame());
}

TEST_P(RuleDerivation, DoesNotRunThroughPaddingIntoTheNextFunction) {
  const uint64_t after_call = program_.AppendCall(start_);
  program_.Append(nop_);
  program_.AppendReturn();
  EXPECT_EQ(RuleAtReturn(after_call).kind, Kind::kMissing);
}

TEST_P(RuleDerivation, DoesNotTrustASavedRegisterThatWasOverwritten) {
  // push %rbp; mov %rax,(%rsp); pop %rbp, or str x29,[sp,-16]!; str x0,[sp]; ldr x29,[sp],16
  program_.Append(program_.Code({0x55, 0x48, 0x89, 0x04, 0x24, 0x5d}, {0xf81f0ffd, 0xf90003e0, 0xf84107fd}));
  program_.AppendReturn();
  EXPECT_EQ(RuleAt(start_).kind, Kind::kMissing);
}

TEST_P(RuleDerivation, GivesUpOnAFunctionThatIsTooLong) {
  for (int count = 0; count < 7000; ++count) program_.Append(nop_);
  program_.AppendReturn();
  EXPECT_EQ(RuleAt(start_).kind, Kind::kMissing);
  EXPECT_EQ(RuleAt(start_ + 2000 * nop_.size()).kind, Kind::kFromSp);
}

TEST_P(RuleDerivation, TheEntryCodeIsOutermost) {
  const uint64_t after_call = program_.AppendCall(start_);
  program_.AppendTrap();
  EXPECT_EQ(RuleAtReturn(after_call).kind, Kind::kMissing);
  program_.entry_point = start_;
  EXPECT_EQ(RuleAtReturn(after_call).kind, Kind::kOutermost);
}

TEST_P(RuleDerivation, SoIsCodeThatClearsTheFramePointerCallsAndEnds) {
  const uint64_t without_clearing = program_.AppendIndirectCall();
  program_.AppendTrap();
  program_.Append(program_.Code({0x31, 0xed}, {0xd280001d}));
  const uint64_t with_clearing = program_.AppendIndirectCall();
  program_.AppendTrap();
  EXPECT_EQ(RuleAtReturn(without_clearing).kind, Kind::kMissing);
  EXPECT_EQ(RuleAtReturn(with_clearing).kind, Kind::kOutermost);
}

TEST_P(RuleDerivation, AReturnToTheStartOfAFunctionStartsAFibre) {
  program_.AppendReturn();
  program_.AddSymbol(start_);
  EXPECT_EQ(RuleAtReturn(start_).kind, Kind::kFibreStart);
}

TEST_P(RuleDerivation, AThreadMayStandAnywhereInASignalTrampolineButReturnsOnlyToItsStart) {
  const uint64_t second = program_.Append(program_.Code({0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0}, {0xd2801168}));
  const uint64_t end = program_.Append(program_.Code({0x0f, 0x05}, {0xd4000001}));
  program_.AppendTrap();
  for (const uint64_t pc : {start_, second, end}) EXPECT_EQ(RuleAt(pc).kind, Kind::kSignalReturn);
  EXPECT_EQ(RuleAtReturn(start_).kind, Kind::kSignalReturn);
  EXPECT_NE(RuleAtReturn(end).kind, Kind::kSignalReturn);
}

TEST_P(RuleDerivation, NothingReturnsIntoAStub) {
  const uint64_t inside = program_.Append(nop_);
  program_.AppendReturn();
  program_.AddStubSection(start_);
  EXPECT_EQ(RuleAtReturn(inside).kind, Kind::kMissing);
}

// With a second push the stack would not be aligned at the call, so that is no start of a function.
TEST(X86RuleDerivation, AFunctionThatNeverReturnsStartsAfterAnothersReturn) {
  for (const int push_count : {1, 2}) {
    MadeProgram program(&x86_64::kArch);
    program.AppendTrap();
    program.AppendReturn();
    program.Append(std::string(push_count, '\x53'));  // push %rbx
    const uint64_t after_call = program.AppendCall(MadeProgram::kCodeStart);
    program.AppendReturn();  // This is the next function's.
    EXPECT_EQ(program.Module().RuleAtReturn(after_call).cfa_offset, push_count == 1 ? 16 : 8);
  }
}

INSTANTIATE_TEST_SUITE_P(Made, RuleDerivation, testing::Values(&x86_64::kArch, &aarch64::kArch),
                         [](const auto& test) { return std::string(test.param->name()); });

}  // namespace
}  // namespace xprof
