#include "host/report/writers.h"

#include <fmt/format.h>

#include "host/base/escape.h"
#include "host/report/cell_text.h"
#include "host/report/html_writer.h"
#include "host/report/text_table.h"
#include "host/report/titles.h"
#include "host/report/xml_writer.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// Whether one of the control characters U+0080 to U+009F starts here. In UTF-8 they take two bytes.
bool StartsC1Control(const std::string& text, size_t at) {
  if (static_cast<unsigned char>(text[at]) != 0xc2) return false;
  const auto second = static_cast<unsigned char>(text[at + 1]);
  return second >= 0x80 && second <= 0x9f;
}

// A file may end up on a terminal, so it too keeps only the control characters that CSV has a use for.
std::string WithoutTerminalControls(const std::string& text) {
  constexpr unsigned char kDelete = 0x7f;
  std::string kept;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool is_ascii_control = byte < ' ' || byte == kDelete;
    if (StartsC1Control(text, at)) {
      kept += Printable(text.substr(at, 2));
      ++at;
    } else if (is_ascii_control && byte != '\n' && byte != '\t') {
      kept += Printable(text.substr(at, 1));
    } else {
      kept += text[at];
    }
  }
  return kept;
}

bool WouldRunInSpreadsheet(const std::string& text) {
  constexpr std::string_view kFormulaStarts = "=+-@";
  const size_t first = text.find_first_not_of(" \t\n");
  return first != std::string::npos && kFormulaStarts.find(text[first]) != std::string_view::npos;
}

std::string CsvTextOf(const Cell& cell, const Output& out) {
  if (cell.IsNumber()) return PlainNumberOf(cell);
  std::string text = out.IsTerminal() ? Printable(cell.text) : WithoutTerminalControls(cell.text);
  if (WouldRunInSpreadsheet(text)) text.insert(0, "'");
  return text;
}

void AppendCsvField(const std::string& text, const std::string& delimiter, std::string& line) {
  const bool needs_quotes = Contains(text, delimiter) || text.find_first_of("\"\n") != std::string::npos;
  if (!needs_quotes) {
    line += text;
    return;
  }

  line += '"';
  for (const char letter : text) {
    if (letter == '"') line += '"';
    line += letter;
  }
  line += '"';
}

void WriteCsv(const Table& table, const Style& style, Output& out) {
  WriteCsvRow(HeaderRow(table.columns), style, out);
  table.rows([&](const Row& row) {
    WriteCsvRow(row, style, out);
    return out.HasReader();
  });
}

std::string JsonValueOf(const Cell& cell) {
  if (cell.kind == Cell::Kind::kEmpty) return "null";
  if (cell.kind == Cell::Kind::kText) return JsonString(cell.text);
  // Unlike CSV, JSON keeps every nanosecond.
  if (cell.kind == Cell::Kind::kNanoseconds) return fmt::format("{}", InSeconds(cell.count));
  return PlainNumberOf(cell);
}

// A tree has one key more than cells, which is for the depth.
void WriteJsonRow(const Row& row, const std::vector<std::string>& keys, Output& out) {
  for (size_t column = 0; column < keys.size(); ++column) {
    out.Write(column == 0 ? "{" : ", ");
    out.Write(keys[column]);
    out.Write(": ");
    out.Write(column < row.cells.size() ? JsonValueOf(row.cells[column]) : std::to_string(row.depth));
  }
  out.Write("}");
}

}  // namespace

void WriteCsvRow(const Row& row, const Style& style, Output& out) {
  // VTune puts a tree's indentation before the opening quote, and parsers rely on it.
  std::string line(row.depth, ' ');
  for (size_t column = 0; column < row.cells.size(); ++column) {
    if (column > 0) line += style.delimiter;
    AppendCsvField(CsvTextOf(row.cells[column], out), style.delimiter, line);
  }
  line += '\n';
  out.Write(line);
}

void WriteJsonMembers(const Table& table, Output& out) {
  std::vector<std::string> keys;
  keys.reserve(table.columns.size());
  for (const std::string& column : table.columns) keys.push_back(JsonString(column));
  if (table.is_tree) keys.push_back(JsonString(title::kDepth));
  out.Write("\"columns\": [" + Join(keys, ", ") + "],\n");

  out.Write("\"rows\": [");
  const char* separator = "\n";
  table.rows([&](const Row& row) {
    out.Write(separator);
    separator = ",\n";
    WriteJsonRow(row, keys, out);
    return out.HasReader();
  });
  out.Write("\n]");
}

void WriteTable(const Table& table, const Style& style, Output& out) {
  switch (style.format) {
    case Format::kText:
      WriteTextTable(table, style.width, out);
      break;
    case Format::kCsv:
      WriteCsv(table, style, out);
      break;
    case Format::kJson:
      out.Write("{");
      WriteJsonMembers(table, out);
      out.Write("}\n");
      break;
    case Format::kHtml:
      WriteHtmlDocument(table, out);
      break;
    case Format::kXml:
      WriteXmlDocument(table, out);
      break;
  }
}

}  // namespace xprof
