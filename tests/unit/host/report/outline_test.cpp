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

TEST(OutlineWriters, XmlHasPlainValuesAndNamedTables) {
  EXPECT_EQ(SmallOutlineAs(Format::kXml), R"(<?xml version="1.0" encoding="UTF-8"?>
<report>
<metric level="0" name="Run">1</metric>
<metric level="1" name="Size">2048</metric>
<metric level="1" name="Note">Odd.</metric>
<table name="Top">
<columns><column>N</column></columns>
<row><cell column="N">7</cell></row>
</table>
</report>
)");
}

TEST(OutlineWriters, HtmlHasHeadingsAndTheValuesForPeople) {
  const std::string page = SmallOutlineAs(Format::kHtml);
  EXPECT_EQ(page.substr(page.find("<body>")), R"(<body>
<h2>Run: 1</h2>
<p style="margin-left: 2em">Size: 2 KiB</p>
<p style="margin-left: 2em">Note: Odd.</p>
<h2>Top</h2>
<table>
<thead><tr><th>N</th></tr></thead>
<tbody>
<tr><td class="number">7</td></tr>
</tbody>
</table>
</body>
</html>
)");
}

}  // namespace
}  // namespace xprof
