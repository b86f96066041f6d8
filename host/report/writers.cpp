#include "host/report/writers.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/base/escape.h"

namespace xprof {
namespace {

using Kind = Cell::Kind;

double Seconds(const Cell& cell) { return static_cast<double>(cell.count) / 1e9; }

std::string PlainNumber(const Cell& cell) {
  if (cell.kind == Kind::kCount) return std::to_string(cell.count);
  if (cell.kind == Kind::kCountChange) return fmt::format("{:.0f}", cell.real);
  const double value = cell.kind == Kind::kNanoseconds ? Seconds(cell) : cell.real;
  return value == 0 ? "0.0" : fmt::format("{:.6f}", value);
}

// A file may end up on a terminal, so it too keeps only the control characters that CSV has a use for.
std::string WithoutTerminalControls(const std::string& text) {
  std::string kept;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool is_c1 = byte == 0xc2 && (static_cast<unsigned char>(text[at + 1]) & 0xe0) == 0x80;
    if (is_c1) {
      kept += Printable(text.substr(at++, 2));
    } else if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f) {
      kept += Printable(text.substr(at, 1));
    } else {
      kept += text[at];
    }
  }
  return kept;
}

std::string CsvText(const std::string& raw, bool on_terminal) {
  const std::string text = on_terminal ? Printable(raw) : WithoutTerminalControls(raw);
  const size_t first = text.find_first_not_of(" \t\n");
  const bool is_formula =
      first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string::npos;
  return is_formula ? "'" + text : text;
}

std::string CsvField(std::string text, const std::string& delimiter) {
  if (text.find(delimiter) == std::string::npos && text.find_first_of("\"\n") == std::string::npos)
    return text;
  for (size_t at = 0; (at = text.find('"', at)) != std::string::npos; at += 2) text.insert(at, 1, '"');
  return '"' + text + '"';
}

std::string JsonOf(const Cell& cell) {
  if (cell.kind == Kind::kEmpty) return "null";
  if (cell.kind == Kind::kNanoseconds) return fmt::format("{}", Seconds(cell));
  return cell.kind == Kind::kText ? JsonString(cell.text) : PlainNumber(cell);
}

}  // namespace

std::string TextOf(const Cell& cell) {
  switch (cell.kind) {
    case Kind::kNanoseconds:
      if (cell.count == 0) return "0s";
      return fmt::format("{:.{}f}s", Seconds(cell), cell.count < kMillisecond ? 6 : 3);
    case Kind::kPercent:
      return cell.real < 0.04 && cell.real >= 0 ? "0.0%" : fmt::format("{:.1f}%", cell.real);
    case Kind::kRatio:
      return fmt::format("{:.3f}", cell.real);
    case Kind::kTimeChange:
      return cell.real == 0 ? "0s" : fmt::format("{:.3f}s", cell.real);
    case Kind::kCount:
    case Kind::kCountChange:
      return PlainNumber(cell);
    default:
      return Printable(cell.text);
  }
}

Row HeaderRow(const Table& table) {
  Row header;
  for (const std::string& name : table.columns) header.cells.push_back(Cell::Text(name));
  return header;
}

// VTune puts a tree's indentation before the opening quote, and parsers rely on it.
void WriteCsvRow(const Row& row, const Style& style, Output& out) {
  std::string line(row.depth, ' ');
  for (const Cell& cell : row.cells) {
    if (&cell != row.cells.data()) line += style.delimiter;
    line +=
        CsvField(cell.IsNumber() ? PlainNumber(cell) : CsvText(cell.text, out.IsTerminal()), style.delimiter);
  }
  out.Write(line + "\n");
}

void WriteJsonMembers(const Table& table, const Style& style, Output& out) {
  std::vector<std::string> keys;
  for (const std::string& name : table.columns) keys.push_back(JsonString(name));
  if (table.is_tree) keys.emplace_back("\"Depth\"");
  out.Write("\"columns\": [");
  for (const std::string& key : keys) out.Write((&key == keys.data() ? "" : ", ") + key);
  out.Write("],\n\"rows\": [");
  const char* separator = "\n";
  table.rows([&](const Row& row) {
    out.Write(std::exchange(separator, ",\n"));
    for (size_t column = 0; column < keys.size(); ++column) {
      const std::string value = column >= row.cells.size() ? std::to_string(row.depth)
                                : style.spells_numbers     ? JsonString(TextOf(row.cells[column]))
                                                           : JsonOf(row.cells[column]);
      out.Write(fmt::format("{}{}: {}", column == 0 ? "{" : ", ", keys[column], value));
    }
    out.Write("}");
    return true;
  });
  out.Write("\n]");
}

void WriteTable(const Table& table, const Style& style, Output& out) {
  switch (style.format) {
    case Format::kText:
      return WriteText(table, style.width, out);
    case Format::kCsv:
      WriteCsvRow(HeaderRow(table), style, out);
      return table.rows([&](const Row& row) {
        WriteCsvRow(row, style, out);
        return true;
      });
    case Format::kJson:
      out.Write("{");
      WriteJsonMembers(table, style, out);
      return out.Write("}\n");
  }
}

}  // namespace xprof
