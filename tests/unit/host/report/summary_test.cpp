// What the summary says of each kind of run, and the table of computing tasks.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/report/hotspots.h"
#include "host/report/summary.h"
#include "tests/unit/host/base/thrown_error.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

using testing::HasSubstr;
using testing::Not;

class SummaryReport : public testing::Test, public MadeProfile {};

TEST_F(SummaryReport, ItStartsWithTheTotals) {
  Add("main", 600 * kMillisecond);
  profile.metrics[0].counted += 100 * kMillisecond;
  profile.streams[0].totals[0].counted = profile.metrics[0].counted;
  options.style.format = Format::kText;
  EXPECT_THAT(Report(WriteSummary), testing::StartsWith("Elapsed Time: 1.000s\n"
                                                        "    CPU Time: 0.600s\n"
                                                        "        Own Code Time: 0.600s (100.0%)\n"
                                                        "    Unsampled CPU Time: 0.100s\n"
                                                        "    Not Running Time: 0.300s\n"
                                                        "    Cores Used: 0.70 of 4\n"
                                                        "    Total Thread Count: 1\n"));
}

TEST_F(SummaryReport, AnUnknownExitCodeIsAWordInTextAndEmptyInCsv) {
  profile.streams[0].exit.reset();
  EXPECT_THAT(Report(WriteSummary), HasSubstr("\n1,Application Exit Code,\n"));
  options.style.format = Format::kText;
  EXPECT_THAT(Report(WriteSummary), HasSubstr("    Application Exit Code: unknown\n"));
}

TEST_F(SummaryReport, TheFunctionsBeyondTheLimitShareOneRow) {
  Add("a", 5 * kSecond);
  Add("b", 3 * kSecond);
  Add("c", 2 * kSecond);
  options.limit = 1;
  EXPECT_THAT(Report(WriteSummary), HasSubstr("0,Top Hotspots,\n"
                                              "1,Function,Module,CPU Time,% of CPU Time(%)\n"
                                              "1,a,app,5.000000,50.000000\n"
                                              "1,[Others],N/A,5.000000,50.000000\n"));
}

TEST_F(SummaryReport, NotesAndWarningsAreLeftOutSeparately) {
  profile.findings = {{Severity::kWarning, "Bad."}, {Severity::kNote, "Odd."}};
  options.shows_advice = false;
  EXPECT_THAT(Report(WriteSummary), testing::AllOf(HasSubstr("1,Warning,Bad."), Not(HasSubstr("Odd."))));
  options.shows_advice = true;
  options.summary_has_warnings = false;
  EXPECT_THAT(Report(WriteSummary), testing::AllOf(HasSubstr("1,Note,Odd."), Not(HasSubstr("Bad."))));
}

TEST_F(SummaryReport, AWaitGoesToTheAppsOwnFunctionAndUtilizationToAllCpus) {
  Add("main", 2 * kSecond);
  AddMetric(MakeMetric(MetricRole::kWaitTime, 1));
  Add("main flush write@libc.so", kSecond).count = 3;
  const std::string text = Report(WriteSummary);
  EXPECT_THAT(text, HasSubstr("1,Function,Module,Wait Time,Wait Count\n1,flush,app,1.000000,3\n"));
  EXPECT_THAT(text, HasSubstr("1,CPU Utilization (%),50.000000\n2,Average Busy CPUs,2.000000\n"));
}

TEST_F(SummaryReport, AnEventThatNeverRanIsUnavailableAndNotZero) {
  AddMetric(MakeEventMetric("misses", 1)).enabled_ns = kSecond;
  EXPECT_THAT(Report(WriteSummary), HasSubstr("\n1,misses,unavailable,,,0.0\n"));
}

TEST_F(SummaryReport, AFormulaBeyondItsLimitGivesAdvice) {
  AddMetric(MakeEventMetric("cycles", 1)).counted = 30;
  AddMetric(MakeEventMetric("instructions", 2)).counted = 10;
  profile.formulas = {
      {.name = "CPI", .postfix = {"cycles", "instructions", "/"}, .limit = "> 1", .advice = "Look."}};
  EXPECT_THAT(Report(WriteSummary), HasSubstr("1,CPI,3.000000\n1,Advice,CPI is > 1. Look.\n"));
}

TEST_F(SummaryReport, EachKindOfCpuIsListedOnce) {
  AddStream("twin");
  StreamRecord& card = AddStream("card").description;
  card.architecture = "aarch64";
  card.vector_set = "SVE";
  card.vector_bits = 256;
  EXPECT_THAT(Report(WriteSummary),
              testing::EndsWith("1,Collector Type,perf_event\n"
                                "1,CPU,\n2,Name,\n2,Architecture,x86_64\n2,Logical CPU Count,4\n"
                                "2,Vector Instruction Set,unavailable\n2,Vector Register Width,unavailable\n"
                                "1,CPU,\n2,Name,\n2,Architecture,aarch64\n2,Logical CPU Count,4\n"
                                "2,Vector Instruction Set,SVE\n2,Vector Register Width,256\n"));
}

TEST_F(SummaryReport, EachDeviceIsBusyForTheUnionOfItsOwnLaunches) {
  const uint32_t first = AddQueue("gpu 0");
  const uint32_t second = AddQueue("gpu 1");
  AddLaunch("kernel", first, 500 * kMillisecond);
  AddLaunch("kernel", first, 200 * kMillisecond);
  AddLaunch("kernel", second, 100 * kMillisecond);
  const std::string text = Report(WriteSummary);
  EXPECT_THAT(text, HasSubstr("1,Kernel Time,0.800000\n1,Kernel Launches,3\n"));
  EXPECT_THAT(
      text, HasSubstr("1,Device,gpu 0\n2,Device Busy (%),50.000000\n2,Kernels (%),50.000000\n"
                      "2,Transfers Alone (%),0.0\n2,Device Idle (%),50.000000\n2,Device Idle Time,0.500000\n"
                      "1,Device,gpu 1\n2,Device Busy (%),10.000000\n"));
}

TEST_F(SummaryReport, TheTableOfComputingTasksHasTheStatisticsOfTheLaunches) {
  const uint32_t queue = AddQueue("gpu");
  for (const uint64_t seconds : {9, 1, 4, 2}) AddLaunch("kernel", queue, seconds * kSecond);
  options.group_by = {&GetDimension(DimensionId::kComputingTask)};
  options.columns = {"Global", "Average", "Median", "Min", "Max", "Queued"};
  EXPECT_THAT(Report(WriteHotspots),
              testing::EndsWith("\nkernel,64,4.000000,3.000000,1.000000,9.000000,0.000004\n"));
}

TEST_F(SummaryReport, ComputingTasksNeedATracedRun) {
  options.group_by = {&GetDimension(DimensionId::kComputingTask)};
  EXPECT_THAT(ErrorThrownBy([&] { Report(WriteHotspots); }).remedy(), HasSubstr("gpu-hotspots"));
}

}  // namespace
}  // namespace xprof
