// The layouts of the reports on functions and their stacks.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/report/call_graph.h"
#include "host/report/callstacks.h"
#include "host/report/hotspots.h"
#include "host/report/top_down.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

class StackReports : public testing::Test, public MadeProfile {
 protected:
  StackReports() {
    Add("main fast leaf", 1 * kSecond);
    Add("main slow leaf", 6 * kSecond);
    Add("main slow", 2 * kSecond);
    Add("main", 1 * kSecond);
  }
};

TEST_F(StackReports, HotspotsEndWithTheDetailsOfEachFunctionAndItsInclusiveTime) {
  EXPECT_EQ(Report(WriteHotspots),
            "Function,CPU Time,Module,Function (Full),Source File,Start Address,CPU Time:Total\n"
            "leaf,7.000000,app,leaf,[Unknown],0,7.000000\n"
            "slow,2.000000,app,slow,[Unknown],0,8.000000\n"
            "main,1.000000,app,main,[Unknown],0,10.000000\n");
}

TEST_F(StackReports, ALineIsPrecededByItsFile) {
  Add("main:7", 20 * kSecond);
  options.group_by = {&GetDimension(DimensionId::kSourceLine)};
  options.limit = 1;
  EXPECT_EQ(Report(WriteHotspots),
            "Source File,Source Line,CPU Time,CPU Time:Total\napp.c,7,20.000000,20.000000\n");
}

TEST_F(StackReports, PercentagesAreOfTheWholeMetric) {
  options.columns = {"CPU"};
  options.shows_percent = true;
  EXPECT_EQ(Report(WriteHotspots), "Function,CPU Time\nleaf,70.000000\nslow,20.000000\nmain,10.000000\n");
}

TEST_F(StackReports, InclusiveTimeThatIsAskedForBringsRowsForCallers) {
  Add("start main", 10 * kSecond);
  options.columns = {"CPU"};
  options.sort = {{.column = "total"}};
  options.limit = 2;
  options.shows_percent = true;
  EXPECT_EQ(Report(WriteHotspots),
            "Function,CPU Time,CPU Time:Total\nmain,55.000000,100.000000\nstart,0.0,50.000000\n");
}

TEST_F(StackReports, TheTreeHasTotalsAsSharesAndTheHeavierSiblingFirst) {
  options.columns = {"CPU"};
  EXPECT_EQ(Report(WriteTopDown),
            "Function Stack,CPU Time:Total,CPU Time:Self\n"
            "Total,100.000000,0.0\n"
            " main,100.000000,1.000000\n"
            "  slow,80.000000,2.000000\n"
            "   leaf,60.000000,6.000000\n"
            "  fast,10.000000,0.0\n"
            "   leaf,10.000000,1.000000\n");
}

TEST_F(StackReports, AThresholdKeepsTheCallersOfTheHeaviestNodes) {
  options.columns = {"Self"};
  options.threshold_percent = 60;
  EXPECT_EQ(Report(WriteTopDown),
            "Function Stack,CPU Time:Self\nTotal,0.0\n main,1.000000\n  slow,2.000000\n   leaf,6.000000\n");
}

TEST_F(StackReports, SortingATreeOrdersSiblings) {
  options.columns = {"Self"};
  options.sort = {{.column = "Total", .is_ascending = true}};
  options.limit = 3;
  EXPECT_THAT(Report(WriteTopDown), testing::EndsWith(" main,1.000000\n  fast,0.0\n"));
}

TEST_F(StackReports, EachCallStackHasItsWeightOnItsFirstCaller) {
  options.columns = {"CPU"};
  EXPECT_EQ(Report(WriteCallStacks),
            "Function,Function Stack,CPU Time\n"
            "leaf,,7.000000\n"
            ",slow,6.000000\n"
            ",main,0\n"
            ",,\n"
            ",fast,1.000000\n"
            ",main,0\n"
            ",,\n"
            "slow,,2.000000\n"
            ",main,2.000000\n"
            ",,\n"
            "main,,1.000000\n"
            ",[No call stack information],1.000000\n"
            ",,\n");
}

TEST_F(StackReports, TheLimitAlsoShortensCallStacks) {
  options.columns = {"CPU"};
  options.limit = 1;
  EXPECT_EQ(Report(WriteCallStacks),
            "Function,Function Stack,CPU Time\nleaf,,7.000000\n,slow,6.000000\n,,\n,fast,1.000000\n,,\n");
}

TEST_F(StackReports, OnlyAnAddressHasZeroAsItsPlaceholder) {
  options.group_by = {&GetDimension(DimensionId::kFunctionStartAddress),
                      &GetDimension(DimensionId::kFunction)};
  EXPECT_THAT(Report(WriteCallStacks),
              testing::HasSubstr("[No call stack information],1.000000,[Unknown],[Unknown],[Unknown]\n"));
}

TEST_F(StackReports, AnEntryOfTheCallGraphHasItsHeaviestCallerLast) {
  EXPECT_THAT(Report(WriteCallGraph), testing::HasSubstr(",,1.000000,0.0,  fast,[3]\n"
                                                         ",,6.000000,0.0,  slow,[1]\n"
                                                         "[2],70.000000,7.000000,0.0,leaf,[2]\n"));
}

TEST_F(StackReports, TheCallGraphAsTextHasBareNumbersAndAnIndex) {
  options.style.format = Format::kText;
  const std::string text = Report(WriteCallGraph);
  EXPECT_THAT(text, testing::ContainsRegex(R"(\[0\] +100\.0 +1\.0 +9\.0 +main +\[0\])"));
  EXPECT_THAT(text, testing::ContainsRegex("Index by function name\n\n.*\\[3\\] +fast *\n\\[2\\] +leaf"));
}

}  // namespace
}  // namespace xprof
