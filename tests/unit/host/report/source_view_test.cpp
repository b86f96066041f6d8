// One function line by line.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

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
            "Source File,Source Line,Source,CPU Time\n"
            "app.c,1,one,2.000000\n"
            "app.c,2,    two,0.0\n"
            "app.c,3,three,1.000000\n");
}

TEST_F(SourceView, ALongGapIsLeftOut) {
  Add("solve:1", kSecond);
  Add("solve:14", kSecond);
  EXPECT_THAT(Report(WriteSourceView), testing::EndsWith("app.c,1,one,1.000000\napp.c,14,,1.000000\n"));
}

TEST_F(SourceView, AMisspelledFunctionGetsASuggestion) {
  Add("solver:1", kSecond);
  EXPECT_EQ(ErrorThrownBy([&] { Report(WriteSourceView); }).remedy(), "did you mean 'solver'?");
}

TEST_F(SourceView, AFunctionThatOnlyCallsOthersHasNoListing) {
  Add("solve:1 step:2", kSecond);
  EXPECT_THAT(ErrorThrownBy([&] { Report(WriteSourceView); }).what(),
              testing::HasSubstr("only in what it calls"));
}

TEST_F(SourceView, ItCannotBeGroupedByThread) {
  Add("solve:1", kSecond);
  options.group_by = {&GetDimension(DimensionId::kThread)};
  EXPECT_EQ(ErrorThrownBy([&] { Report(WriteSourceView); }).status(), ExitStatus::kUsage);
}

TEST_F(SourceView, ItCanBeGroupedByLine) {
  Add("solve:1", kSecond);
  options.group_by = {&GetDimension(DimensionId::kSourceLine)};
  EXPECT_THAT(Report(WriteSourceView), testing::EndsWith("app.c,1,one,1.000000\n"));
}

}  // namespace
}  // namespace xprof
