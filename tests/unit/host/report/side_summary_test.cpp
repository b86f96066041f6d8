#include "host/report/side_summary.h"

#include <gmock/gmock.h>

#include "host/query/selection.h"
#include "host/report/summary.h"
#include "tests/unit/hand_made_sides.h"

namespace xprof {
namespace {

using testing::HasSubstr;
using testing::Not;

class SummaryOfSides : public testing::Test {
 protected:
  SummaryOfSides() {
    made::AddWork(host_, {.from_ms = 0, .until_ms = 300, .code = made::kMain});
    made::AddWork(card_, {.from_ms = 200, .until_ms = 600, .code = made::kSolve});
  }

  std::string Csv(const Selection& selection = {}) const {
    const Profile profile = Selected(made::Load({host_, card_}), selection, Query());
    Output out;
    WriteSummary(profile, {.style = {.format = Format::kCsv, .delimiter = ","}}, out);
    return out.gathered();
  }

  made::Stream host_;
  made::Stream card_ = made::Card();
};

TEST_F(SummaryOfSides, HasTheTimesAndAPartForEach) {
  card_.Write(
      ClockPairRecord{.time_ns = 3 * kSecond, .unix_ns = 1000 * kSecond, .error_ns = 250 * kMicrosecond});
  const std::string csv = Csv();
  EXPECT_THAT(csv, HasSubstr("0,Host and Card,\n"
                             "1,Only Host Working,0.200000\n"
                             "1,Only Card Working,0.300000\n"
                             "1,Both Working,0.100000\n"
                             "1,Neither Working,0.400000\n"
                             "1,Not Observed,0.0\n"
                             "1,Time Resolution,0.001000\n"
                             "1,Clock Error,0.000250\n"
                             "0,Host,node\n"
                             "1,Host CPU Time,0.300000\n"));
  EXPECT_THAT(csv, HasSubstr("0,Card,mic0\n"
                             "1,Card CPU Time,0.400000\n"
                             "1,Card Unsampled CPU Time,0.0\n"
                             "1,Card Sample Count,400\n"
                             "1,Card Sampling Interval,0.001000\n"
                             "1,Card Collector Type,perf_event\n"
                             "1,Card Architecture,k1om\n"
                             "0,Top Hotspots on Card mic0,\n"
                             "1,Function,Module,CPU Time,% of CPU Time(%)\n"
                             "1,solve,app,0.400000,100.0"));
}

TEST_F(SummaryOfSides, ClaimsNoClockErrorThatWasNotMeasured) {
  EXPECT_THAT(Csv(), HasSubstr("1,Clock Error,\n"));
}

TEST_F(SummaryOfSides, TellsOfCpuTimeThatHasNoPlaceOnTheClock) {
  made::AddWork(card_, {.from_ms = 600, .until_ms = 800, .end = StackEnd::kNotSampled});
  EXPECT_THAT(Csv(), HasSubstr("1,Card CPU Time,0.600000\n1,Card Unsampled CPU Time,0.200000\n"));
  EXPECT_THAT(Csv(), Not(HasSubstr("may have worked")));

  host_.Write(TotalRecord{.metric = kCpuTimeMetric, .total = 450 * kMillisecond});
  EXPECT_THAT(Csv(), HasSubstr("0.150s of CPU time on node has no sample"));
}

TEST_F(SummaryOfSides, HeedsFilters) {
  const std::string csv = Csv({.until_ns = 250 * kMillisecond + 1});
  EXPECT_THAT(csv, HasSubstr("1,Host CPU Time,0.250000\n"));
  EXPECT_THAT(csv, HasSubstr("1,Card CPU Time,0.050000\n"));
}

TEST_F(SummaryOfSides, GivesACardItsFormulasWhereTheHostHasNone) {
  card_.Write(TotalRecord{.metric = card_.Event("cycles"), .total = 3000});
  card_.Write(TotalRecord{.metric = card_.Event("instructions"), .total = 1000});
  card_.Write(FormulaRecord{.name = "CPI Rate", .postfix = {"cycles", "instructions", "/"}});
  EXPECT_THAT(Csv(), HasSubstr("1,Card CPI Rate,3.0"));
  EXPECT_THAT(Csv(), Not(HasSubstr("Host CPI Rate")));
}

}  // namespace
}  // namespace xprof
