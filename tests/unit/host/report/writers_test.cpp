// How cells and tables are spelled in each format.
#include "host/report/writers.h"

#include <gmock/gmock.h>

#include "host/report/cell_text.h"

namespace xprof {
namespace {

std::string Written(const Table& table, const Style& style) {
  Output out;
  WriteTable(table, style, out);
  return out.gathered();
}

std::string CsvOfCell(const Cell& cell) {
  const Table table = Table::Of({"A"}, {{.cells = {cell}}});
  const std::string text = Written(table, {.format = Format::kCsv, .delimiter = ","});
  const size_t row_start = text.find('\n') + 1;
  return text.substr(row_start, text.size() - row_start - 1);
}

TEST(TableWriters, TextGivesShortTimesMoreDigits) {
  EXPECT_EQ(TextOf(Cell::Time(0)), "0s");
  EXPECT_EQ(TextOf(Cell::Time(999'000)), "0.000999s");
  EXPECT_EQ(TextOf(Cell::Time(1'000'000)), "0.001s");
}

TEST(TableWriters, TextSpellsSharesRatiosAndChanges) {
  EXPECT_EQ(TextOf(Cell::Share(1, 3)), "33.3%");
  EXPECT_EQ(TextOf(Cell::Ratio(1.5)), "1.500");
  EXPECT_EQ(TextOf(Cell::Change(-2.5e8, Unit::kNanoseconds)), "-0.250s");
  EXPECT_EQ(TextOf(Cell::Change(-7, Unit::kEvents)), "-7");
}

TEST(TableWriters, TextAlignsNamesLeftAndNumbersRight) {
  const Table table = Table::Of({"Item", "N"}, {{.cells = {Cell::Text("a"), Cell::Count(1)}},
                                                {.cells = {Cell::Text("b"), Cell::Count(100)}, .depth = 1}});
  EXPECT_EQ(Written(table, {}),
            "Item    N\n"
            "----  ---\n"
            "a       1\n"
            " b    100\n");
}

TEST(TableWriters, NarrowTextLosesTemplateArgumentsFirstAndSaysSo) {
  const Row row = {.cells = {Cell::Text("Grid<double, long, 3>::step"), Cell::Count(1)}};
  EXPECT_EQ(Written(Table::Of({"Item", "N"}, {row}), {.width = 18}),
            "Item             N\n"
            "---------------  -\n"
            "Grid<...>::step  1\n"
            "(Shortened to fit; -report-width 0 shows all)\n");
}

TEST(TableWriters, NarrowTextDropsColumnsFromTheRight) {
  const Row row = {.cells = {Cell::Text("a"), Cell::Count(1), Cell::Count(2)}};
  EXPECT_EQ(Written(Table::Of({"Item", "First", "Second"}, {row}), {.width = 12}),
            "Item  First\n"
            "----  -----\n"
            "a         1\n"
            "(1 more columns cut to fit; -report-width 0 shows all)\n");
}

TEST(TableWriters, CsvNumbersHaveNoUnit) {
  EXPECT_EQ(CsvOfCell(Cell::Time(1'500'000)), "0.001500");
  EXPECT_EQ(CsvOfCell(Cell::Time(0)), "0.0");
  EXPECT_EQ(CsvOfCell(Cell::Share(1, 4)), "25.000000");
  EXPECT_EQ(CsvOfCell(Cell::Change(-7, Unit::kEvents)), "-7");
}

TEST(TableWriters, CsvQuotesOnlyWhatNeedsIt) {
  EXPECT_EQ(CsvOfCell(Cell::Text("a b")), "a b");
  EXPECT_EQ(CsvOfCell(Cell::Text("a,b")), "\"a,b\"");
  EXPECT_EQ(CsvOfCell(Cell::Text("a\nb")), "\"a\nb\"");
  EXPECT_EQ(CsvOfCell(Cell::Text(R"(a""b)")), R"("a""""b")");
}

TEST(TableWriters, CsvKeepsASpreadsheetFromRunningAName) {
  EXPECT_EQ(CsvOfCell(Cell::Text(" =1+1")), "' =1+1");
  EXPECT_EQ(CsvOfCell(Cell::Text("a=1")), "a=1");
}

TEST(TableWriters, CsvSpellsWhatWouldSteerATerminal) {
  EXPECT_EQ(CsvOfCell(Cell::Text("a\x1b[2J\xc2\x9b\t")), "a\\x1b[2J\\xc2\\x9b\t");
}

TEST(TableWriters, CsvIndentsBeforeTheOpeningQuote) {
  const Table table = Table::Of({"A"}, {{.cells = {Cell::Text("x,y")}, .depth = 2}});
  EXPECT_EQ(Written(table, {.format = Format::kCsv, .delimiter = ","}), "A\n  \"x,y\"\n");
}

TEST(TableWriters, JsonHasNumbersNullsAndTheDepthOfATree) {
  Table table =
      Table::Of({"A", "B", "C"}, {{.cells = {Cell::Text("\""), Cell::Time(1), Cell()}, .depth = 3}});
  table.is_tree = true;
  EXPECT_EQ(Written(table, {.format = Format::kJson}), R"({"columns": ["A", "B", "C", "Depth"],
"rows": [
{"A": "\"", "B": 1e-09, "C": null, "Depth": 3}
]}
)");
}

Table TreeWithMarkupInItsNames() {
  Table table =
      Table::Of({"\"A\"", "B", "C"},
                {{.cells = {Cell::Text("f<a&b>\x01\xff"), Cell::Time(1'500'000'000), Cell()}, .depth = 2}});
  table.is_tree = true;
  return table;
}

TEST(TableWriters, XmlEscapesNamesAndGivesATreesDepth) {
  EXPECT_THAT(
      Written(TreeWithMarkupInItsNames(), {.format = Format::kXml}),
      testing::HasSubstr(R"(<row depth="2"><cell column="&quot;A&quot;">f&lt;a&amp;b&gt;\x01\xff</cell>)"
                         R"(<cell column="B">1.500000</cell><cell column="C"></cell></row>)"));
}

TEST(TableWriters, HtmlEscapesNamesAndIndentsATree) {
  EXPECT_THAT(Written(TreeWithMarkupInItsNames(), {.format = Format::kHtml}),
              testing::HasSubstr(R"(<tr><td style="text-indent: 2em">f&lt;a&amp;b&gt;\x01\xff</td>)"
                                 R"(<td class="number">1.500s</td><td></td></tr>)"));
}

}  // namespace
}  // namespace xprof
