#include "target/record/file_losses.h"

#include <gmock/gmock.h>

namespace xprof {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

TEST(FileLosses, TheWarningNamesTheMostSampledFileWithTheCauseAndTheRemedy) {
  FileLosses losses;
  losses.Add(FileLoss::kNoPermission, "/a/small", 1);
  losses.Add(FileLoss::kNoPermission, "/a/large", 7);
  losses.Add(FileLoss::kNoPermission, "/a/medium", 2);
  const std::vector<NoteRecord> notes = losses.Notes(100);
  ASSERT_EQ(notes.size(), 1U);
  EXPECT_EQ(notes[0].severity, Severity::kWarning);
  EXPECT_EQ(notes[0].text,
            "10 of 100 samples lack names or callers, because a binary could not be read (large and 2 more): "
            "this user may not read it. Make it readable for this user.");
}

TEST(FileLosses, AWarningTakesTwoPercentAndThreeSamples) {
  FileLosses losses;
  losses.Add(FileLoss::kGone, "/a", 2);
  EXPECT_THAT(losses.Notes(2), IsEmpty());
  losses.Add(FileLoss::kGone, "/b", 1);
  EXPECT_EQ(losses.Notes(150).size(), 1U);
  EXPECT_THAT(losses.Notes(151), IsEmpty());
}

TEST(FileLosses, TheAgentsOwnLimitsAreAlwaysMentioned) {
  FileLosses losses;
  losses.Add(FileLoss::kNoDescriptors, "/a", 1);
  losses.Add(FileLoss::kNoRoom, "/b", 1);
  const std::vector<NoteRecord> notes = losses.Notes(1000);
  ASSERT_EQ(notes.size(), 2U);
  EXPECT_EQ(notes[0].severity, Severity::kNote);
  EXPECT_THAT(notes[0].text, HasSubstr("ulimit -Hn"));
  EXPECT_THAT(notes[1].text, HasSubstr("room for copies"));
}

TEST(FileLosses, CodeInAnotherFormatIsNoLoss) {
  FileLosses losses;
  losses.Add(FileLoss::kNotElf, "/a.dll", 100);
  EXPECT_THAT(losses.Notes(100), IsEmpty());
}

}  // namespace
}  // namespace xprof
