// Keeps the cells of a text table within bounds. docs/reports.md states the limits.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "host/base/escape.h"
#include "host/query/cell.h"

namespace xprof {

constexpr size_t kMaxCellBytes = 300;
constexpr size_t kMaxIndent = 100;

// Spells cells as TextOf() does, but cuts text of more than kMaxCellBytes. It is used for every cell twice,
// so the common case copies nothing.
class CellSpeller {
 public:
  // Valid until the next call, and as long as the cell.
  std::string_view Spell(const Cell& cell) {
    const bool needs_no_change =
        !cell.IsNumber() && cell.text.size() <= kMaxCellBytes && IsPlainAscii(cell.text);
    return needs_no_change ? cell.text : SpellSlowly(cell);
  }

 private:
  const std::string& SpellSlowly(const Cell& cell);

  std::string spelled_;
  std::unordered_map<std::string, std::string> cut_texts_;  // A tree has one name in many rows.
};

// Fits text into `width` characters. It loses its template arguments first, and then its end.
std::string ShortenToWidth(std::string text, size_t width);

}  // namespace xprof
