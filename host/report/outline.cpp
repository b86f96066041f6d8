#include "host/report/outline.h"

#include <fmt/format.h>

#include <utility>

#include "host/base/escape.h"
#include "host/report/cell_text.h"
#include "host/report/html_writer.h"
#include "host/report/text_table.h"
#include "host/report/writers.h"
#include "host/report/xml_writer.h"
#include "target/base/check.h"

namespace xprof {
namespace {

constexpr size_t kSectionLevel = 0;
constexpr size_t kItemLevel = 1;
constexpr size_t kDetailLevel = 2;

std::vector<std::string> OutlineColumns() { return {"Hierarchy Level", "Metric Name", "Metric Value"}; }

Row OutlineRow(const Outline::Entry& entry) {
  return {.cells = {Cell::Count(entry.level), Cell::Text(entry.name), entry.value}};
}

// Null for a role that is no notice.
const char* NoticeName(Outline::Role role) {
  switch (role) {
    case Outline::Role::kWarning:
      return "Warning";
    case Outline::Role::kNote:
      return "Note";
    case Outline::Role::kAdvice:
      return "Advice";
    default:
      return nullptr;
  }
}

std::string OutlineLine(const Outline::Entry& entry) {
  constexpr size_t kIndentPerLevel = 4;
  const std::string value = entry.ValueAsText();
  if (NoticeName(entry.role) != nullptr) return fmt::format(" | {}: {}\n", entry.name, value);

  std::string line(kIndentPerLevel * entry.level, ' ');
  line += Printable(entry.name);
  if (!value.empty()) line += ": " + value;
  return line + '\n';
}

}  // namespace

std::string Outline::Entry::ValueAsText() const {
  return value_for_people.empty() ? TextOf(value) : value_for_people;
}

Outline::Entry& Outline::Add(size_t level, std::string name, Cell value) {
  entries_.push_back({.level = level, .name = std::move(name), .value = std::move(value)});
  return entries_.back();
}

Outline::Entry& Outline::AddSection(std::string name, Cell value) {
  return Add(kSectionLevel, std::move(name), std::move(value));
}

Outline::Entry& Outline::AddItem(std::string name, Cell value) {
  return Add(kItemLevel, std::move(name), std::move(value));
}

Outline::Entry& Outline::AddDetail(std::string name, Cell value) {
  return Add(kDetailLevel, std::move(name), std::move(value));
}

void Outline::AddNotice(Role role, std::string text) {
  const char* name = NoticeName(role);
  XPROF_CHECK(name != nullptr);
  AddItem(name, Cell::Text(std::move(text))).role = role;
}

void Outline::AddTable(std::string name, Table table) {
  AddSection(std::move(name)).table = std::move(table);
}

void Outline::Write(const Style& style, Output& out) const {
  switch (style.format) {
    case Format::kText:
      WriteAsText(style.width, out);
      break;
    case Format::kCsv:
      WriteAsCsv(style, out);
      break;
    case Format::kJson:
      WriteAsJson(out);
      break;
    case Format::kHtml:
      WriteHtmlDocument(*this, out);
      break;
    case Format::kXml:
      WriteXmlDocument(*this, out);
      break;
  }
}

void Outline::WriteAsText(size_t width, Output& out) const {
  for (const Entry& entry : entries_) {
    const bool is_first = &entry == &entries_.front();
    if (entry.level == kSectionLevel && !is_first) out.Write("\n");
    out.Write(OutlineLine(entry));
    if (entry.table) WriteTextTable(*entry.table, width, out);
  }
}

// As in VTune, the rows of a table follow its section as items, with as many fields as they need.
void Outline::WriteAsCsv(const Style& style, Output& out) const {
  const auto write_as_item = [&](Row row) {
    row.cells.insert(row.cells.begin(), Cell::Count(kItemLevel));
    WriteCsvRow(row, style, out);
    return out.HasReader();
  };

  WriteCsvRow(HeaderRow(OutlineColumns()), style, out);
  for (const Entry& entry : entries_) {
    WriteCsvRow(OutlineRow(entry), style, out);
    if (!entry.table) continue;
    write_as_item(HeaderRow(entry.table->columns));
    entry.table->rows(write_as_item);
  }
}

// Tables have columns of their own, so they stand apart from the rows.
void Outline::WriteAsJson(Output& out) const {
  std::vector<Row> rows;
  for (const Entry& entry : entries_) {
    if (!entry.table) rows.push_back(OutlineRow(entry));
  }
  out.Write("{");
  WriteJsonMembers(Table::Of(OutlineColumns(), std::move(rows)), out);

  out.Write(",\n\"tables\": {");
  const char* separator = "";
  for (const Entry& entry : entries_) {
    if (!entry.table) continue;
    out.Write(separator + JsonString(entry.name) + ": {");
    WriteJsonMembers(*entry.table, out);
    out.Write("}");
    separator = ",\n";
  }
  out.Write("}}\n");
}

}  // namespace xprof
