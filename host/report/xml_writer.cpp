#include "host/report/xml_writer.h"

#include <fmt/format.h>

#include "host/base/escape.h"
#include "host/report/cell_text.h"

namespace xprof {
namespace {

constexpr std::string_view kXmlStart = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<report>\n";
constexpr std::string_view kXmlEnd = "</report>\n";

std::string XmlValueOf(const Cell& cell) {
  return cell.IsNumber() ? PlainNumberOf(cell) : XmlText(cell.text);
}

// Each cell names its column, so that a path such as row/cell[@column="Module"] finds it. The rows of a tree
// are not nested, since parsers limit the depth of a document to far less than that of a stack.
void WriteXmlColumnsAndRows(const Table& table, Output& out) {
  std::vector<std::string> titles;
  titles.reserve(table.columns.size());
  for (const std::string& column : table.columns) titles.push_back(XmlText(column));

  out.Write("<columns>");
  for (const std::string& title : titles) out.Write(fmt::format("<column>{}</column>", title));
  out.Write("</columns>\n");

  table.rows([&](const Row& row) {
    out.Write(table.is_tree ? fmt::format(R"(<row depth="{}">)", row.depth) : "<row>");
    for (size_t column = 0; column < row.cells.size(); ++column) {
      out.Write(
          fmt::format(R"(<cell column="{}">{}</cell>)", titles.at(column), XmlValueOf(row.cells[column])));
    }
    out.Write("</row>\n");
    return out.HasReader();
  });
}

void WriteXmlEntry(const Outline::Entry& entry, Output& out) {
  if (!entry.table) {
    out.Write(fmt::format("<metric level=\"{}\" name=\"{}\">{}</metric>\n", entry.level, XmlText(entry.name),
                          XmlValueOf(entry.value)));
    return;
  }
  out.Write(fmt::format("<table name=\"{}\">\n", XmlText(entry.name)));
  WriteXmlColumnsAndRows(*entry.table, out);
  out.Write("</table>\n");
}

}  // namespace

void WriteXmlDocument(const Table& table, Output& out) {
  out.Write(kXmlStart);
  out.Write("<table>\n");
  WriteXmlColumnsAndRows(table, out);
  out.Write("</table>\n");
  out.Write(kXmlEnd);
}

void WriteXmlDocument(const Outline& outline, Output& out) {
  out.Write(kXmlStart);
  for (const Outline::Entry& entry : outline.entries()) WriteXmlEntry(entry, out);
  out.Write(kXmlEnd);
}

}  // namespace xprof
