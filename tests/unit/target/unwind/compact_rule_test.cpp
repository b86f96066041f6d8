#include "target/unwind/compact_rule.h"

#include <gmock/gmock.h>

namespace xprof {
namespace {

class Compaction : public testing::Test {
 protected:
  using Kind = CompactRule::Kind;

  // The usual row of a function with a frame pointer.
  static CfiRow FramedRow(const Arch& arch) {
    CfiRow row;
    row.cfa_register = arch.roles.fp;
    row.cfa_offset = 16;
    row.return_register = arch.roles.return_address;
    row.rules[arch.roles.return_address] = {RegisterRule::Kind::kAtOffset, -8};
    row.rules[arch.roles.fp] = {RegisterRule::Kind::kAtOffset, -16};
    return row;
  }

  Kind KindAfter(void (*change)(CfiRow&)) const {
    CfiRow row = FramedRow(x86_64::kArch);
    change(row);
    return Compact(row, x86_64::kArch).kind;
  }
};

TEST_F(Compaction, KeepsTheCfaAndBothSlots) {
  for (const Arch* arch : AllArchs()) {
    CfiRow row = FramedRow(*arch);
    EXPECT_THAT(Compact(row, *arch), testing::FieldsAre(Kind::kFromFp, /*is_derived=*/false, 16, -8, -16));
    row.cfa_register = arch->roles.sp;
    row.rules[arch->roles.fp] = {};
    EXPECT_THAT(Compact(row, *arch), testing::FieldsAre(Kind::kFromSp, /*is_derived=*/false, 16, -8, 0));
  }
}

TEST_F(Compaction, AnUnsavedReturnAddressNeedsALinkRegister) {
  for (const Arch* arch : AllArchs()) {
    CfiRow row = FramedRow(*arch);
    row.rules[row.return_register] = {};
    EXPECT_EQ(Compact(row, *arch).kind, arch->has_link_register ? Kind::kFromFp : Kind::kNeedsFullRow);
  }
}

TEST_F(Compaction, AnUndefinedReturnAddressMarksTheOutermostFrame) {
  EXPECT_EQ(KindAfter([](CfiRow& row) { row.rules[16].kind = RegisterRule::Kind::kUndefined; }),
            Kind::kOutermost);
}

TEST_F(Compaction, LeavesEverythingElseToTheFullRow) {
  EXPECT_EQ(KindAfter([](CfiRow& row) { row.cfa_register = 3; }), Kind::kNeedsFullRow);
  EXPECT_EQ(KindAfter([](CfiRow& row) { row.cfa_offset = int64_t{1} << 31; }), Kind::kNeedsFullRow);
  EXPECT_EQ(KindAfter([](CfiRow& row) { row.cfa_expression = ByteReader("x", 1); }), Kind::kNeedsFullRow);
  EXPECT_EQ(KindAfter([](CfiRow& row) { row.is_signal_frame = true; }), Kind::kNeedsFullRow);
  EXPECT_EQ(KindAfter([](CfiRow& row) { row.return_register = 6; }), Kind::kNeedsFullRow);
  EXPECT_EQ(KindAfter([](CfiRow& row) { row.rules[16].number = 0; }), Kind::kNeedsFullRow);
  EXPECT_EQ(KindAfter([](CfiRow& row) { row.rules[6].kind = RegisterRule::Kind::kInRegister; }),
            Kind::kNeedsFullRow);
  EXPECT_EQ(KindAfter([](CfiRow& row) { row.rules[7] = row.rules[6]; }), Kind::kNeedsFullRow);
}

}  // namespace
}  // namespace xprof
