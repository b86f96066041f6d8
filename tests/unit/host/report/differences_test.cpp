// The tables that compare two results, and the regression gate.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/report/differences.h"
#include "host/report/regression_gate.h"
#include "tests/unit/host/base/thrown_error.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The samples are a millisecond each, so whole seconds are far beyond noise.
class TwoResults : public testing::Test {
 protected:
  std::vector<std::string> Regressions(double percent) const {
    return FindRegressions(before_.profile, after_.profile, before_.options, percent);
  }

  // The total stays ten seconds.
  void MoveTwoSecondsFromPackToSolve() {
    before_.Add("main solve", 4 * kSecond);
    before_.Add("main pack", 6 * kSecond);
    after_.Add("main solve", 6 * kSecond);
    after_.Add("main pack", 4 * kSecond);
  }

  MadeProfile before_;
  MadeProfile after_;
};

TEST_F(TwoResults, ADifferenceIsTheFirstMinusTheSecondAndTheLargestComesFirst) {
  before_.Add("steady", 9 * kSecond);
  before_.Add("gone", 1 * kSecond);
  after_.Add("steady", 9 * kSecond);
  after_.Add("new", 2 * kSecond);
  EXPECT_EQ(before_.Compare(CompareHotspots, after_),
            "Function,Module,Result 1:CPU Time,Result 2:CPU Time,Difference:CPU Time,Beyond Noise\n"
            "new,app,0.0,2.000000,-2.000000,yes\n"
            "gone,app,1.000000,0.0,1.000000,yes\n"
            "steady,app,9.000000,9.000000,0.0,no\n");
}

TEST_F(TwoResults, EachPercentageIsOfItsOwnResult) {
  before_.Add("solve", 1 * kSecond);
  before_.Add("pack", 1 * kSecond);
  after_.Add("solve", 3 * kSecond);
  after_.Add("pack", 1 * kSecond);
  before_.options.shows_percent = true;
  EXPECT_THAT(before_.Compare(CompareHotspots, after_),
              HasSubstr("\nsolve,app,50.000000,75.000000,-25.000000,"));
}

TEST_F(TwoResults, ATreeComparesTotalsAndSelfValues) {
  MoveTwoSecondsFromPackToSolve();
  const std::string text = before_.Compare(CompareTopDown, after_);
  EXPECT_THAT(text, HasSubstr("\n main,app,10.000000,10.000000,0.0,0.0,0.0,0.0,no\n"));
  EXPECT_THAT(text, HasSubstr("\n  pack,app,6.000000,4.000000,2.000000,6.000000,4.000000,2.000000,yes\n"));
}

TEST_F(TwoResults, TheSummaryComparesTheMetricsThatBothHave) {
  before_.Add("main", 1 * kSecond);
  after_.Add("main", 3 * kSecond);
  before_.AddMetric(MakeEventMetric("misses", 1));
  const std::string text = before_.Compare(CompareSummaries, after_);
  EXPECT_THAT(text, HasSubstr("0,Difference:CPU Time,-2.000000\n"
                              "1,Result 1:CPU Time,1.000000\n"
                              "1,Result 2:CPU Time,3.000000\n"));
  EXPECT_THAT(text, testing::Not(HasSubstr("misses")));
}

TEST_F(TwoResults, TheGateNamesARowThatGrewThoughTheTotalDidNot) {
  MoveTwoSecondsFromPackToSolve();
  EXPECT_THAT(Regressions(19),
              ElementsAre("CPU Time of solve in app grew from 4.000s to 6.000s, by 20.0 % of "
                          "the baseline's total"));
}

TEST_F(TwoResults, TheGateMeasuresGrowthAgainstTheTotalAndLetsTheLimitItselfPass) {
  MoveTwoSecondsFromPackToSolve();
  EXPECT_THAT(Regressions(20), IsEmpty());
}

TEST_F(TwoResults, TheGateNamesTheWholeWhenNoSingleRowGrewEnough) {
  for (const char* function : {"a", "b"}) {
    before_.Add(function, 5 * kSecond);
    after_.Add(function, 6 * kSecond);
  }
  EXPECT_THAT(Regressions(15), ElementsAre(HasSubstr("of the whole grew from 10.000s to 12.000s")));
}

TEST_F(TwoResults, TheGateIgnoresGrowthWithinSamplingNoise) {
  before_.Add("main", 2 * kMillisecond);
  after_.Add("main", 4 * kMillisecond);
  EXPECT_THAT(Regressions(5), IsEmpty());
}

TEST_F(TwoResults, TheGateRefusesAnEmptyBaseline) {
  after_.Add("main", kSecond);
  EXPECT_STREQ(ErrorThrownBy([&] { Regressions(5); }).what(), "the baseline has no CPU Time");
}

}  // namespace
}  // namespace xprof
