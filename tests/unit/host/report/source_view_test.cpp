// One function line by line.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/report/differences.h"
#include "host/report/source_view.h"
#include "tests/unit/host/base/thrown_error.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

class SourceView : public testing::Test, public MadeProfile {
 protected:
  SourceView() {
    source.text = "one\r\n\ttwo\nthree\n";
    options.source_function = "solve";
  }
};

TEST_F(SourceView, ColdLinesBetweenNearHotOnesAreShown) {
  Add("main:40 solve:1", 2 * kSecond);
  Add("main:40 solve:3", kSecond);
  Add("main:40", kSecond);
  EXPECT_EQ(Report(WriteSourceView),
            "Source File,Source Line,Source,CPU Time,CPU Time:Total\n"
            "app.c,1,one,2.000000,2.000000\n"
            "app.c,2,    two,0.0,0.0\n"
            "app.c,3,three,1.000000,1.000000\n");
}

TEST_F(SourceView, ALongGapIsLeftOut) {
  Add("solve:1", kSecond);
  Add("solve:14", kSecond);
  EXPECT_THAT(Report(WriteSourceView),
              testing::EndsWith("app.c,1,one,1.000000,1.000000\napp.c,14,,1.000000,1.000000\n"));
}

TEST_F(SourceView, AMisspelledFunctionGetsASuggestion) {
  Add("solver:1", kSecond);
  EXPECT_EQ(ErrorThrownBy([&] { Report(WriteSourceView); }).remedy(), "did you mean 'solver'?");
}

TEST_F(SourceView, ALineThatCallsHasTheTimeOfWhatItCallsOnce) {
  Add("solve:1 step:2", kSecond);
  Add("solve:3 solve:3 solve:1 step:2", 2 * kSecond);
  EXPECT_THAT(
      Report(WriteSourceView),
      testing::EndsWith("app.c,1,one,0.0,3.000000\napp.c,2,    two,0.0,0.0\napp.c,3,three,0.0,2.000000\n"));
}

TEST_F(SourceView, AFunctionWithoutSamplesUnderItHasNoListing) {
  Add("solve:1", kSecond);
  profile.samples.clear();
  EXPECT_THAT(ErrorThrownBy([&] { Report(WriteSourceView); }).what(),
              testing::HasSubstr("no sample was taken in 'solve'"));
}

TEST_F(SourceView, TwoResultsAreMatchedByTheTextOfTheirLines) {
  Add("solve:1", kSecond);
  Add("solve:2", 2 * kSecond);
  MadeProfile edited;
  edited.source.text = "new\none\nchanged\n";
  edited.Add("solve:2", kSecond);
  edited.Add("solve:3", kSecond);
  options.columns = {"Difference:CPU Time:Self", "Source Line"};
  EXPECT_EQ(Compare(CompareHotspots, edited),
            "Source File,Source Line,Source,Difference:CPU Time,Result 1:Source Line,Result 2:Source Line\n"
            "app.c,2,one,0.0,1,2\n"
            "app.c,3,changed,-1.000000,,3\n"
            "app.c,2,    two,2.000000,2,\n");
}

TEST_F(SourceView, ItCannotBeGroupedByThread) {
  Add("solve:1", kSecond);
  options.group_by = {&GetDimension(DimensionId::kThread)};
  EXPECT_EQ(ErrorThrownBy([&] { Report(WriteSourceView); }).status(), ExitStatus::kUsage);
}

TEST_F(SourceView, ItCanBeGroupedByLine) {
  Add("solve:1", kSecond);
  options.group_by = {&GetDimension(DimensionId::kSourceLine)};
  EXPECT_THAT(Report(WriteSourceView), testing::EndsWith("app.c,1,one,1.000000,1.000000\n"));
}

}  // namespace
}  // namespace xprof
