#include "host/report/html_writer.h"

#include <fmt/format.h>

#include "host/base/escape.h"
#include "host/report/cell_text.h"

namespace xprof {
namespace {

// A table's cells keep their spaces, which indent source lines and the neighbours in a call graph.
constexpr std::string_view kHtmlStart = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<title>xprof report</title>
<style>
body { font: 14px sans-serif; }
h2 { font-size: 1.15em; margin: 1.2em 0 0.4em; }
p { margin: 0.2em 0; }
table { border-collapse: collapse; }
th, td { border: 1px solid #ccc; padding: 0.15em 0.5em; text-align: left; white-space: pre; }
th { background: #eee; }
td.number { text-align: right; }
.warning { color: #a00; }
</style>
</head>
<body>
)";
constexpr std::string_view kHtmlEnd = "</body>\n</html>\n";

std::string HtmlCell(const Cell& cell, size_t depth) {
  std::string attributes;
  if (cell.IsNumber()) attributes += R"( class="number")";
  if (depth > 0) attributes += fmt::format(R"( style="text-indent: {}em")", depth);
  return fmt::format("<td{}>{}</td>", attributes, XmlText(TextOf(cell)));
}

void WriteHtmlTable(const Table& table, Output& out) {
  out.Write("<table>\n<thead><tr>");
  for (const std::string& column : table.columns) out.Write(fmt::format("<th>{}</th>", XmlText(column)));
  out.Write("</tr></thead>\n<tbody>\n");

  table.rows([&](const Row& row) {
    out.Write("<tr>");
    for (const Cell& cell : row.cells) {
      const bool is_first = &cell == &row.cells.front();
      out.Write(HtmlCell(cell, is_first ? row.depth : 0));
    }
    out.Write("</tr>\n");
    return out.HasReader();
  });
  out.Write("</tbody>\n</table>\n");
}

// A section is a heading, and its items and details are indented paragraphs.
std::string HtmlLine(const Outline::Entry& entry) {
  constexpr size_t kEmsPerLevel = 2;
  const std::string value = entry.ValueAsText();
  const std::string text = XmlText(value.empty() ? entry.name : entry.name + ": " + value);
  if (entry.level == 0) return fmt::format("<h2>{}</h2>\n", text);

  const char* emphasis = entry.role == Outline::Role::kWarning ? R"( class="warning")" : "";
  return fmt::format("<p{} style=\"margin-left: {}em\">{}</p>\n", emphasis, kEmsPerLevel * entry.level, text);
}

}  // namespace

void WriteHtmlDocument(const Table& table, Output& out) {
  out.Write(kHtmlStart);
  WriteHtmlTable(table, out);
  out.Write(kHtmlEnd);
}

void WriteHtmlDocument(const Outline& outline, Output& out) {
  out.Write(kHtmlStart);
  for (const Outline::Entry& entry : outline.entries()) {
    out.Write(HtmlLine(entry));
    if (entry.table) WriteHtmlTable(*entry.table, out);
  }
  out.Write(kHtmlEnd);
}

}  // namespace xprof
