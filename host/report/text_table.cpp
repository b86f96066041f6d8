#include "host/report/text_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "host/base/escape.h"
#include "host/report/cell_speller.h"
#include "host/report/style.h"

namespace xprof {
namespace {

constexpr size_t kColumnGap = 2;

// A wider cell does not widen its column, but runs over. docs/reports.md states this limit.
constexpr size_t kMaxAlignedWidth = 100;

// A space for each level. Past `max_levels` the depth is given as a number.
std::string Indentation(size_t depth, size_t max_levels) {
  if (depth > max_levels) return fmt::format("{:>{}}", fmt::format("[{}] ", depth), max_levels);
  std::string spaces(depth, ' ');
  return spaces;
}

// Measures all rows of a table, and then spells them one by one. Widths are in characters.
class TextLayout {
 public:
  TextLayout(const Table& table, size_t max_width) : columns_(table.columns.size()) {
    const bool is_limited = max_width != kUnlimitedWidth;
    Measure(HeaderRow(table.columns), SIZE_MAX);
    table.rows([&](const Row& row) {
      Measure(row, is_limited ? SIZE_MAX : kMaxAlignedWidth);
      return true;
    });

    if (!is_limited) return;
    DropColumnsToFit(max_width, table.key_count);
    NarrowColumnsToFit(max_width);
  }

  // Valid until the next call.
  const std::string& Line(const Row& row) {
    line_.clear();
    line_width_ = 0;
    size_t start = 0;
    for (size_t index = 0; index < columns_.size(); ++index) {
      const Column& column = columns_[index];
      const std::string_view text = IndentedText(row, index);
      const size_t text_width = DisplayWidth(text);
      const size_t end = start + column.width;

      // The cell before may have run over, and the gap is kept even then.
      if (index > 0) PadTo(line_width_ + kColumnGap);
      const bool aligns_right = column.is_numeric && text_width < column.width;
      PadTo(aligns_right ? end - text_width : start);
      line_ += text;
      line_width_ += text_width;
      PadTo(end);
      start = end + kColumnGap;
    }
    line_ += '\n';
    return line_;
  }

  // The line under the header.
  std::string Rule() const {
    std::string rule;
    for (const Column& column : columns_) {
      if (!rule.empty()) rule.append(kColumnGap, ' ');
      rule.append(column.width, '-');
    }
    return rule + '\n';
  }

  // A line on what was given up to fit; empty if nothing was.
  std::string Remark() const {
    if (!is_narrowed_ && dropped_count_ == 0) return {};
    const std::string loss =
        dropped_count_ == 0 ? "Shortened" : fmt::format("{} more columns cut", dropped_count_);
    return fmt::format("({} to fit; -report-width 0 shows all)\n", loss);
  }

 private:
  struct Column {
    size_t width = 0;
    bool is_numeric = false;  // It is aligned to the right, and never narrowed.
  };

  // Cells that are wider than `max_cell_width` do not count.
  void Measure(const Row& row, size_t max_cell_width) {
    for (size_t index = 0; index < columns_.size(); ++index) {
      Column& column = columns_[index];
      const Cell& cell = row.cells[index];
      const size_t indent = index == 0 ? std::min(row.depth, kMaxIndent) : 0;
      const size_t text_width = DisplayWidth(speller_.Spell(cell));
      if (text_width <= max_cell_width) column.width = std::max(column.width, indent + text_width);
      if (cell.IsNumber()) column.is_numeric = true;
    }
  }

  size_t TableWidth() const {
    size_t width = kColumnGap * (columns_.size() - 1);
    for (const Column& column : columns_) width += column.width;
    return width;
  }

  // The width of the table if its text were narrowed as far as it stays readable.
  size_t LeastReadableWidth(size_t max_width) const {
    constexpr size_t kReadableTextWidth = 16;
    const size_t readable_name_width = max_width * 2 / 5;
    size_t width = kColumnGap * (columns_.size() - 1);
    for (size_t index = 0; index < columns_.size(); ++index) {
      const Column& column = columns_[index];
      const size_t readable_width = index == 0 ? readable_name_width : kReadableTextWidth;
      width += column.is_numeric ? column.width : std::min(column.width, readable_width);
    }
    return width;
  }

  // Drops columns from the right, but keeps the keys and one more.
  void DropColumnsToFit(size_t max_width, size_t key_count) {
    while (columns_.size() > key_count + 1 && LeastReadableWidth(max_width) > max_width) {
      columns_.pop_back();
      ++dropped_count_;
    }
  }

  // The first column names the row, so it may stay twice as wide as any other.
  Column& WidestTextColumn() {
    size_t widest = 0;
    size_t widest_score = 0;
    for (size_t index = 0; index < columns_.size(); ++index) {
      const size_t score = index == 0 ? columns_[index].width : 2 * columns_[index].width;
      if (columns_[index].is_numeric || score <= widest_score) continue;
      widest = index;
      widest_score = score;
    }
    return columns_[widest];
  }

  void NarrowColumnsToFit(size_t max_width) {
    constexpr size_t kLeastWidth = 4;  // One letter and three dots.
    while (TableWidth() > max_width) {
      Column& column = WidestTextColumn();
      if (column.is_numeric || column.width <= kLeastWidth) return;
      column.width = std::min(column.width - 1, max_width);
      is_narrowed_ = true;
    }
  }

  // Valid until the next call.
  std::string_view IndentedText(const Row& row, size_t index) {
    const std::string_view text = speller_.Spell(row.cells[index]);
    const size_t depth = index == 0 ? row.depth : 0;
    if (depth == 0 && !is_narrowed_) return text;

    // In a narrowed table, half of the column is kept for the name.
    const size_t width = columns_[index].width;
    const size_t max_levels = is_narrowed_ ? std::min(width / 2, kMaxIndent) : kMaxIndent;
    cell_ = Indentation(depth, max_levels);
    cell_ += text;
    if (is_narrowed_) cell_ = ShortenToWidth(cell_, width);
    return cell_;
  }

  void PadTo(size_t position) {
    if (position <= line_width_) return;
    line_.append(position - line_width_, ' ');
    line_width_ = position;
  }

  std::vector<Column> columns_;
  size_t dropped_count_ = 0;
  bool is_narrowed_ = false;

  // Reused for every row.
  CellSpeller speller_;
  std::string cell_;
  std::string line_;
  size_t line_width_ = 0;
};

}  // namespace

void WriteTextTable(const Table& table, size_t width, Output& out) {
  TextLayout layout(table, width);
  out.Write(layout.Line(HeaderRow(table.columns)));
  out.Write(layout.Rule());
  table.rows([&](const Row& row) {
    out.Write(layout.Line(row));
    return out.HasReader();
  });
  out.Write(layout.Remark());
}

}  // namespace xprof
