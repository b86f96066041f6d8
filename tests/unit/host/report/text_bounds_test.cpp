// Text tables stay in proportion to their rows, whatever the names and the depth.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/base/escape.h"
#include "host/report/writers.h"
#include "target/base/text.h"

namespace xprof {
namespace {

std::vector<std::string> LinesOfTable(std::vector<Row> rows, const Style& style = {}) {
  Output out;
  WriteTable(Table::Of({"Function", "Count"}, std::move(rows)), style, out);
  std::vector<std::string> lines = Split(out.gathered(), '\n');
  std::erase(lines, "");
  return lines;
}

Row NamedRow(const std::string& name, size_t depth = 0) {
  return {{Cell::Text(name), Cell::Count(7)}, depth};
}

TEST(TextTable, OneLongNameDoesNotPadTheOtherRows) {
  const std::string name(200, 'x');
  EXPECT_THAT(LinesOfTable({NamedRow("main"), NamedRow(name)}),
              testing::ElementsAre("Function  Count", "--------  -----", "main          7", name + "  7"));
}

TEST(TextTable, CutNamesKeepTheirScopesAndStayDistinct) {
  const std::string start = "Solver<" + std::string(5000, 'x');
  const auto lines = LinesOfTable({NamedRow(start + "a>::run"), NamedRow(start + "b>::run")});
  EXPECT_THAT(lines[2], testing::MatchesRegex("Solver<\\.\\.\\.>::run#[0-9a-f]{12} +7"));
  EXPECT_NE(lines[2], lines[3]);
}

TEST(TextTable, ANameIsNotCutWithinACharacter) {
  std::string name;
  for (int count = 0; count < 1000; ++count) name += "\u20ac";
  const std::string line = LinesOfTable({NamedRow(name)})[2];
  EXPECT_LT(line.size(), 320u);
  EXPECT_EQ(Printable(line), line);
}

TEST(TextTable, DeepRowsGiveTheirDepthAsANumber) {
  const auto lines = LinesOfTable({NamedRow("down", 100), NamedRow("down", 30000)});
  EXPECT_EQ(lines[2], std::string(100, ' ') + "down      7");
  EXPECT_EQ(lines[3], fmt::format("{:>100}down      7", "[30000] "));
}

TEST(TextTable, CsvKeepsNamesAndIndentation) {
  const std::string name(5000, 'x');
  EXPECT_EQ(LinesOfTable({NamedRow(name, 300)}, {Format::kCsv})[1], std::string(300, ' ') + name + "\t7");
}

TEST(Printable, SpellsWhatXmlForbids) {
  EXPECT_EQ(Printable("f\xef\xbf\xbf\xef\xbf\xbe"), "f\\xef\\xbf\\xbf\\xef\\xbf\\xbe");
  EXPECT_EQ(Printable("\ufffd"), "\ufffd");
}

}  // namespace
}  // namespace xprof
