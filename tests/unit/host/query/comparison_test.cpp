#include "host/query/comparison.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "host/base/error.h"
#include "tests/unit/host/query/rows.h"

namespace xprof {
namespace {

using namespace made;
using enum DimensionId;
using testing::ElementsAre;

// The keys of each child of the node, and its two totals of the first metric.
std::vector<std::string> ComparedChildren(const Comparison& both, uint32_t parent = 0) {
  std::vector<std::string> rows;
  for (const uint32_t child : both.nodes()[parent].children) {
    const Comparison::Node& node = both.nodes()[child];
    std::string row;
    for (const Cell& key : node.keys) row += key.AsKey() + " ";
    rows.push_back(fmt::format("{}{}>{}", row, node.total[0][0], node.total[0][1]));
  }
  return rows;
}

class Comparing : public testing::Test {
 protected:
  Comparison Compare(const std::vector<DimensionId>& ids,
                     Comparison::Shape shape = Comparison::Shape::kFlat) {
    first_ = Load({old_});
    second_ = Load({new_}, Detail::kEverySample, new_symbols_);
    return {first_, second_, Query(), By(ids), shape};
  }

  Stream old_;
  Stream new_;
  SymbolsByIdentity new_symbols_ = MadeSymbols();
  Profile first_;
  Profile second_;
};

TEST_F(Comparing, RowsAreMatchedByNameAndTheLargestChangeComesFirst) {
  old_.Cpu({kMain}, 50);
  old_.Cpu({kSolve}, 30);
  new_.Cpu({kMemcpy}, 10);
  new_.Cpu({kMain}, 52);
  const Comparison both = Compare({kFunction});
  EXPECT_THAT(ComparedChildren(both),
              ElementsAre("solve app 30>0", "memcpy libc.so.6 0>10", "main app 50>52"));
  EXPECT_EQ(Comparison::Growth(both.nodes()[0].total[0]), -18);
}

TEST_F(Comparing, ARenamedProgramStillMatches) {
  new_ = Stream({.app_path = "/opt/app-v2"});
  old_.Cpu({kMain}, 5);
  new_.Cpu({kMain}, 7);
  EXPECT_THAT(ComparedChildren(Compare({kFunction})), ElementsAre("main app 5>7"));
}

TEST_F(Comparing, FunctionsOfOneNameInTwoModulesStayApart) {
  new_symbols_["libc"].functions[0].name = "main";
  old_.Cpu({kMain}, 5);
  new_.Cpu({kQsort}, 7);
  EXPECT_THAT(ComparedChildren(Compare({kFunction})), ElementsAre("main libc.so.6 0>7", "main app 5>0"));
}

TEST_F(Comparing, AModuleIsAddedOnlyToFunctionsThatLackOne) {
  old_.Cpu({kMain}, 5);
  new_.Cpu({kMain}, 7);
  EXPECT_FALSE(Compare({kModule, kFunction}).has_modules());
  EXPECT_FALSE(Compare({kThreadId}).has_modules());
  EXPECT_TRUE(Compare({kModule, kFunction}, Comparison::Shape::kTree).has_modules());
}

TEST_F(Comparing, TreesAreMatchedByPath) {
  old_.Cpu({kMain, kSolve}, 5);
  new_.Cpu({kMain, kSolve}, 8);
  new_.Cpu({kSolve}, 1);
  const Comparison both = Compare({kFunction}, Comparison::Shape::kTree);
  ASSERT_THAT(ComparedChildren(both), ElementsAre("main app 5>8", "solve app 0>1"));
  EXPECT_THAT(ComparedChildren(both, both.nodes()[0].children[0]), ElementsAre("solve app 5>8"));
}

TEST_F(Comparing, MetricsAreMatchedByMeaningWhateverTheirOrder) {
  old_.Cpu({kMain}, 5);
  old_.Weigh(old_.Event("cycles"), {kMain}, 50);
  old_.Weigh(old_.Event("faults"), {kMain}, 500);
  new_.Weigh(new_.Event("cycles"), {kMain}, 70);
  new_.Cpu({kMain}, 7);
  EXPECT_THAT(Compare({kFunction}).nodes()[0].total,
              ElementsAre(Comparison::Pair{5, 7}, Comparison::Pair{50, 70}));
}

TEST_F(Comparing, TheSortingMetricMustBeInBoth) {
  old_.Wait(0, 5);
  new_.Cpu({kMain}, 7);
  EXPECT_THROW(Compare({kFunction}), Error);
}

// A row with half of 1,000 samples has a variance of 250 samples squared on each side. Four sigmas of the
// difference are then 4 * sqrt(500), or 90 samples.
TEST_F(Comparing, AChangeIsBeyondNoiseFromFourSigmasOn) {
  old_.Cpu({kMain}, 1000 * kMillisecond);
  new_.Cpu({kMain}, 1000 * kMillisecond);
  const Comparison both = Compare({kFunction});
  EXPECT_FALSE(both.IsBeyondNoise({500 * kMillisecond, 585 * kMillisecond}));
  EXPECT_TRUE(both.IsBeyondNoise({500 * kMillisecond, 595 * kMillisecond}));
  EXPECT_TRUE(both.IsBeyondNoise({595 * kMillisecond, 500 * kMillisecond}));
  EXPECT_FALSE(both.IsBeyondNoise({0, 3 * kMillisecond}));
  // The draw alone would allow 4 * sqrt(17), or 16.5. A last period on each side makes it 4 * sqrt(19),
  // or 17.4.
  EXPECT_FALSE(both.IsBeyondNoise({0, 17 * kMillisecond}));
}

}  // namespace
}  // namespace xprof
