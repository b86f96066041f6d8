#include "host/report/outline.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/base/escape.h"

namespace xprof {
namespace {

std::vector<std::string> OutlineColumns() { return {"Hierarchy Level", "Metric Name", "Metric Value"}; }

}  // namespace

void Outline::Add(size_t level, std::string name, Cell value, std::string for_people) {
  entries_.push_back({level, std::move(name), std::move(value), std::move(for_people)});
}

void Outline::AddAdvice(std::string kind, std::string text) {
  entries_.push_back({1, std::move(kind), Cell::Text(std::move(text)), {}, true});
}

void Outline::AddTable(std::string name, Table table) {
  entries_.push_back({0, std::move(name), {}, {}, false, std::move(table)});
}

void Outline::Write(const Style& style, Output& out) const {
  switch (style.format) {
    case Format::kText:
      return WriteAsText(style, out);
    case Format::kCsv:
      return WriteAsCsv(style, out);
    case Format::kJson:
      return WriteAsJson(style, out);
  }
}

void Outline::WriteAsText(const Style& style, Output& out) const {
  for (const Entry& entry : entries_) {
    const std::string value = entry.for_people.empty() ? TextOf(entry.value) : entry.for_people;
    if (entry.level == 0 && &entry != entries_.data()) out.Write("\n");
    if (entry.is_advice) {
      out.Write(fmt::format(" | {}: {}\n", entry.name, value));
    } else {
      out.Write(fmt::format("{:{}}{}{}{}\n", "", 4 * entry.level, Printable(entry.name),
                            value.empty() ? "" : ": ", value));
    }
    if (entry.table) WriteText(*entry.table, style.width, out);
  }
}

void Outline::WriteAsCsv(const Style& style, Output& out) const {
  WriteCsvRow(HeaderRow({OutlineColumns()}), style, out);
  for (const Entry& entry : entries_) {
    WriteCsvRow(entry.AsRow(), style, out);
    if (!entry.table) continue;
    const auto write_with_level = [&](Row row) {
      row.cells.insert(row.cells.begin(), Cell::Count(1));
      WriteCsvRow(row, style, out);
      return true;
    };
    write_with_level(HeaderRow(*entry.table));
    entry.table->rows(write_with_level);
  }
}

// Tables have columns of their own, so they stand apart from the rows.
void Outline::WriteAsJson(const Style& style, Output& out) const {
  std::vector<Row> rows;
  for (const Entry& entry : entries_) {
    if (!entry.table) rows.push_back(entry.AsRow());
    if (style.spells_numbers && !entry.for_people.empty())
      rows.back().cells.back() = Cell::Text(entry.for_people);
  }
  out.Write("{");
  WriteJsonMembers(Table::Of(OutlineColumns(), std::move(rows)), style, out);
  out.Write(",\n\"tables\": {");
  const char* separator = "";
  for (const Entry& entry : entries_) {
    if (!entry.table) continue;
    out.Write(fmt::format("{}{}: {{", std::exchange(separator, ",\n"), JsonString(entry.name)));
    WriteJsonMembers(*entry.table, style, out);
    out.Write("}");
  }
  out.Write("}}\n");
}

}  // namespace xprof
