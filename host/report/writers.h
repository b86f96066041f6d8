// Tables as text, CSV and JSON.
#pragma once

#include <cstdint>
#include <string>

#include "host/report/output.h"
#include "host/report/table.h"

namespace xprof {

enum class Format : uint8_t { kText, kCsv, kJson };

struct Style {
  Format format = Format::kText;
  std::string delimiter = "\t";
  bool spells_numbers = false;  // In JSON, as text does.
  size_t width = 0;             // Of text; zero for no limit.
};

void WriteTable(const Table& table, const Style& style, Output& out);

std::string TextOf(const Cell& cell);
void WriteText(const Table& table, size_t width, Output& out);

void WriteCsvRow(const Row& row, const Style& style, Output& out);
Row HeaderRow(const Table& table);

// The members "columns" and "rows", without the braces around them.
void WriteJsonMembers(const Table& table, const Style& style, Output& out);

}  // namespace xprof
