// An outline in each format.
#include "host/report/outline.h"

#include <gtest/gtest.h>

namespace xprof {
namespace {

std::string SmallOutlineAs(Format format) {
  Outline outline;
  outline.AddSection("Run", Cell::Count(1));
  outline.AddItem("Size", Cell::Count(2048)).value_for_people = "2 KiB";
  outline.AddNotice(Outline::Role::kNote, "Odd.");
  outline.AddTable("Top", Table::Of({"N"}, {{.cells = {Cell::Count(7)}}}));

  Output out;
  outline.Write({.format = format, .delimiter = ","}, out);
  return out.gathered();
}

TEST(OutlineWriters, TextIndentsItemsAndSetsSectionsApart) {
  EXPECT_EQ(SmallOutlineAs(Format::kText), "Run: 1\n    Size: 2 KiB\n | Note: Odd.\n\nTop\nN\n-\n7\n");
}

TEST(OutlineWriters, CsvHasPlainValuesAndATablesRowsAsItems) {
  EXPECT_EQ(
      SmallOutlineAs(Format::kCsv),
      "Hierarchy Level,Metric Name,Metric Value\n0,Run,1\n1,Size,2048\n1,Note,Odd.\n0,Top,\n1,N\n1,7\n");
}

TEST(OutlineWriters, JsonKeepsTablesApartFromTheRows) {
  EXPECT_EQ(SmallOutlineAs(Format::kJson), R"({"columns": ["Hierarchy Level", "Metric Name", "Metric Value"],
"rows": [
{"Hierarchy Level": 0, "Metric Name": "Run", "Metric Value": 1},
{"Hierarchy Level": 1, "Metric Name": "Size", "Metric Value": 2048},
{"Hierarchy Level": 1, "Metric Name": "Note", "Metric Value": "Odd."}
],
"tables": {"Top": {"columns": ["N"],
"rows": [
{"N": 7}
]}}}
)");
}

}  // namespace
}  // namespace xprof
