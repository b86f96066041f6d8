// Which rows and columns of a table are shown, and in what order.
#include "host/report/arrange.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace xprof {
namespace {

using testing::ElementsAre;

class Arranging : public testing::Test {
 protected:
  static Row FruitRow(const std::string& name, uint64_t weight, const Cell& seeds) {
    return {.cells = {Cell::Text(name), Cell::Count(weight), Cell::Count(weight), seeds}, .weight = weight};
  }

  Table Arranged() const {
    return Arrange(Table::Of({"Fruit", "Mass:Total", "Mass", "Seeds"},
                             {FruitRow("pear", 50, Cell::Count(10)), FruitRow("apple", 30, Cell::Count(9)),
                              FruitRow("plum", 15, Cell()), FruitRow("fig", 5, Cell::Count(10))}),
                   options_);
  }

  std::vector<std::string> Fruits() const {
    std::vector<std::string> names;
    Arranged().rows([&](const Row& row) {
      names.push_back(row.cells[0].text);
      return true;
    });
    return names;
  }

  ReportOptions options_;
};

TEST_F(Arranging, WithoutOptionsNothingChanges) {
  EXPECT_THAT(Fruits(), ElementsAre("pear", "apple", "plum", "fig"));
  EXPECT_EQ(Arranged().columns.size(), 4U);
}

TEST_F(Arranging, TheLimitAppliesAfterSorting) {
  options_.sort = {{.column = "fruit", .is_ascending = true}};
  options_.limit = 2;
  EXPECT_THAT(Fruits(), ElementsAre("apple", "fig"));
}

TEST_F(Arranging, NumbersSortByValueAndAboveEmptyCells) {
  options_.sort = {{.column = "Seeds", .is_ascending = false}};
  EXPECT_THAT(Fruits(), ElementsAre("pear", "fig", "apple", "plum"));
}

TEST_F(Arranging, ALaterSortKeyBreaksTies) {
  options_.sort = {{.column = "Seeds", .is_ascending = false}, {.column = "Mass", .is_ascending = true}};
  EXPECT_THAT(Fruits(), ElementsAre("fig", "pear", "apple", "plum"));
}

TEST_F(Arranging, TheThresholdKeepsTheFewestRowsThatReachIt) {
  options_.threshold_percent = 80;
  EXPECT_THAT(Fruits(), ElementsAre("pear", "apple"));
  options_.threshold_percent = 81;
  EXPECT_THAT(Fruits(), ElementsAre("pear", "apple", "plum"));
}

TEST_F(Arranging, TheThresholdGoesByWeightAndNotByPosition) {
  options_.threshold_percent = 60;
  EXPECT_THAT(WithinThreshold({1, 7, 2}, options_), ElementsAre(false, true, false));
}

TEST_F(Arranging, AColumnIsChosenByAnyPartInAnyCaseAndKeysStay) {
  options_.columns = {"MAS"};
  EXPECT_THAT(Arranged().columns, ElementsAre("Fruit", "Mass:Total", "Mass"));
}

TEST_F(Arranging, VtunesLongNameChoosesAColumnWithoutTheSuffix) {
  options_.columns = {"Mass:Self"};
  EXPECT_THAT(Arranged().columns, ElementsAre("Fruit", "Mass"));
}

TEST_F(Arranging, AnUnknownColumnIsAUsageErrorWithASuggestion) {
  options_.columns = {"Seads"};
  try {
    Arranged();
    FAIL() << "the column was accepted";
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), ExitStatus::kUsage);
    EXPECT_THAT(error.remedy(), testing::StartsWith("did you mean Seeds?"));
  }
}

}  // namespace
}  // namespace xprof
