#include "host/code/skid.h"

#include <gtest/gtest.h>

#include "tests/unit/host/code/made_code.h"

namespace xprof {
namespace {

uint64_t Charged(const std::string& hex, uint64_t sampled) {
  return AddressThatHeldUp(MadeCode(hex).Analyzed(), sampled);
}

TEST(Skid, ASampleGoesToTheInstructionBefore) {
  // 100: div rsi; 103: xor; 105: ret
  EXPECT_EQ(Charged("48f7f6 31c0 c3", 0x103), 0x100U);
}

TEST(Skid, AnEntryKeepsItsSamples) { EXPECT_EQ(Charged("48f7f6 31c0 c3", 0x100), 0x100U); }

TEST(Skid, AReturnAddressOrUnknownPlaceStays) {
  EXPECT_EQ(Charged("31c0 e800010000 c3", 0x106), 0x106U);
  EXPECT_EQ(Charged("31c0 c3", 0x300), 0x300U);
}

TEST(Skid, TheTimeOfAReturnGoesToItsCall) { EXPECT_EQ(Charged("31c0 e800010000 c3", 0x107), 0x102U); }

TEST(Skid, ARepeatedStringInstructionKeepsItsOwnAndGetsTheNextOnes) {
  // 100: xor; 102: rep movsb; 104: ret
  EXPECT_EQ(Charged("31c0 f3a4 c3", 0x102), 0x102U);
  EXPECT_EQ(Charged("31c0 f3a4 c3", 0x104), 0x102U);
}

TEST(Skid, AJumpsOnlyTargetGoesToTheJumpAndNotToThePaddingBeforeIt) {
  // 100: xor; 102: jne 107; 104: ret; 105: nop; 107: ret
  EXPECT_EQ(Charged("31c0 7503 c3 6690 c3", 0x107), 0x102U);
}

TEST(Skid, WhereTwoPathsMeetASampleStays) {
  // 100: jne 105; 102: div rsi; 105: ret
  EXPECT_EQ(Charged("7503 48f7f6 c3", 0x105), 0x105U);
}

TEST(Skid, ALoopsHeaderGoesToItsBranchUnlessSomethingSlowLeadsIntoIt) {
  // 100: mov or div; 103: xor; 105: jne 103; 107: ret
  EXPECT_EQ(Charged("4889f0 31c0 75fc c3", 0x103), 0x105U);
  EXPECT_EQ(Charged("48f7f6 31c0 75fc c3", 0x103), 0x103U);
}

TEST(Skid, AFusedPairWaitsForItsLoad) {
  // 100: xor; 102: cmp with [rdi] or edi; 104: je 107; 106: ret; 107: ret
  EXPECT_EQ(Charged("31c0 3b07 7401 c3 c3", 0x106), 0x102U);
  EXPECT_EQ(Charged("31c0 3bc7 7401 c3 c3", 0x106), 0x104U);
}

TEST(Skid, AFenceAlsoHoldsUpTheCheapInstructionAfterIt) {
  // 100: mfence; 103: xor or a load; 105: ret
  EXPECT_EQ(Charged("0faef0 31c0 c3", 0x105), 0x100U);
  EXPECT_EQ(Charged("0faef0 8b07 c3", 0x105), 0x103U);
}

TEST(Skid, NothingIsChargedToBytesThatAreNotDecoded) {
  // 100: a vector instruction of Knights Corner; 106: ret
  EXPECT_EQ(Charged("62f1f90858c1 c3", 0x106), 0x106U);
}

}  // namespace
}  // namespace xprof
