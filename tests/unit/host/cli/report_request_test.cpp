// What a command line asks of a report.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/cli/report_request.h"
#include "tests/unit/host/base/thrown_error.h"
#include "tests/unit/host/cli/command_line.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

using testing::ElementsAre;

std::string WhyReportRefuses(const std::string& line) {
  return ErrorThrownBy([&] { CheckReportRequest(ParseLine(line)); }).what();
}

TEST(ReportRequest, OnlySomeReportsCompareAndNoneTakesThreeResults) {
  EXPECT_NO_THROW(CheckReportRequest(ParseLine("-R top-down -r a -r b")));
  EXPECT_EQ(WhyReportRefuses("-R pprof -r a -r b"), "the pprof report cannot take two results");
  EXPECT_EQ(WhyReportRefuses("-R folded -r a -r b -r c"),
            "the folded report cannot take more than two results");
}

TEST(ReportRequest, TheGateNeedsTwoResults) {
  EXPECT_EQ(WhyReportRefuses("-r a -fail-on-regression 5"),
            "the hotspots report cannot take -fail-on-regression without two results");
}

TEST(ReportRequest, ASourceObjectNeedsAFlatReportAndNoGate) {
  EXPECT_NO_THROW(CheckReportRequest(ParseLine("-R hw-events -source-object function=f")));
  EXPECT_EQ(WhyReportRefuses("-R imbalance -source-object function=f"),
            "the imbalance report cannot take -source-object here");
  EXPECT_NO_THROW(CheckReportRequest(ParseLine("-R hotspots -source-object function=f -r a -r b")));
  EXPECT_EQ(WhyReportRefuses("-R hotspots -source-object function=f -r a -r b -fail-on-regression 5"),
            "the hotspots report cannot take -source-object here");
}

TEST(ReportRequest, OnlyAReportThatShowsCodeHasItDecoded) {
  for (const char* line : {"-R hotspots", "-R top-down", "-R summary", "-R hotspots -filter under=f"}) {
    EXPECT_EQ(SelectionFor(ParseLine(line)).skid_correction, SkidCorrection::kOfFunctions) << line;
    EXPECT_FALSE(SelectionFor(ParseLine(line)).finds_loops) << line;
  }
  for (const char* line :
       {"-R hotspots -group-by source-line", "-R top-down -filter address=0x10", "-R pprof",
        "-R hotspots -source-object function=f", "-R folded -loop-mode loop-only"}) {
    EXPECT_EQ(SelectionFor(ParseLine(line)).skid_correction, SkidCorrection::kOfInstructions) << line;
  }
  EXPECT_TRUE(SelectionFor(ParseLine("-R hotspots -filter loop=x")).finds_loops);
  EXPECT_EQ(SelectionFor(ParseLine("-R html -skid-correction off")).skid_correction, SkidCorrection::kOff);
}

TEST(ReportRequest, OnlyTablesTakeOptionsForRowsAndColumns) {
  EXPECT_NO_THROW(CheckReportRequest(ParseLine("-R folded -show-as samples")));
  EXPECT_EQ(WhyReportRefuses("-R html -column x"),
            "the html report cannot take options for rows and columns");
}

TEST(ReportRequest, EverySampleIsLoadedOnlyWhereSumsWillNotDo) {
  EXPECT_EQ(DetailNeeded(ParseLine("-R hotspots -group-by thread")), Detail::kSums);
  for (const char* line : {"-R trace", "-R hotspots -time-filter 1:", "-R hotspots -group-by cpuid",
                           "-R hotspots -filter task=a"}) {
    EXPECT_EQ(DetailNeeded(ParseLine(line)), Detail::kEverySample) << line;
  }
}

TEST(ReportRequest, AFlatReportDependsOnCallersOnlyIfItShowsOrChargesThem) {
  EXPECT_EQ(CallersInReport(ParseLine("-R hotspots")), Callers::kHidden);
  for (const char* line :
       {"-R top-down", "-R hotspots -group-by callstack", "-R hotspots -call-stack-mode user-only"}) {
    EXPECT_EQ(CallersInReport(ParseLine(line)), Callers::kShown) << line;
  }
}

TEST(ReportRequest, KernelsAreSortedByDeviceTimeUnlessAMetricIsNamed) {
  MadeProfile made;
  made.Add("main", kSecond);
  made.AddQueue("gpu");
  const auto role_for = [&](const std::string& line) {
    return made.profile.metrics[ReportOptionsFor(ParseLine(line), made.profile).query.metric].role;
  };
  EXPECT_EQ(role_for("-R hotspots"), MetricRole::kCpuTime);
  EXPECT_EQ(role_for("-R hotspots -group-by computing-task"), MetricRole::kDeviceTime);

  made.AddMetric(MakeEventMetric("misses", 3));
  EXPECT_EQ(role_for("-R hotspots -group-by computing-task -metric MISSES"), MetricRole::kEvent);
}

TEST(ReportRequest, TheTimeOfTasksIsShownOnlyInATableOfTasks) {
  const MadeProfile made;
  const auto includes_tasks = [&](const std::string& line) {
    return ReportOptionsFor(ParseLine(line), made.profile).query.includes_spans;
  };
  EXPECT_TRUE(includes_tasks("-R hotspots -group-by thread,task"));
  EXPECT_FALSE(includes_tasks("-R hotspots -group-by task,function"));
  EXPECT_FALSE(includes_tasks("-R top-down -group-by task"));
}

TEST(ReportRequest, AQuestionMarkAsksForTheChoices) {
  const auto choices_for = [](const std::string& line) {
    const MadeProfile made;
    return ErrorThrownBy([&] { ReportOptionsFor(ParseLine(line), made.profile); }).choices_asked_for();
  };
  EXPECT_THAT(choices_for("-R hotspots -format ?"), ElementsAre("text", "csv", "json", "html", "xml"));
  EXPECT_THAT(choices_for("-R hotspots -group-by ?"), testing::IsSupersetOf({"module", "callstack"}));
  EXPECT_THAT(choices_for("-R hotspots -metric ?"), ElementsAre("CPU Time"));
  EXPECT_THAT(choices_for("-R hotspots -metric misses"), testing::IsEmpty());
}

}  // namespace
}  // namespace xprof
