// A table as text, narrowed if need be.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "host/base/escape.h"
#include "host/report/writers.h"

namespace xprof {
namespace {

constexpr size_t kGap = 2;

std::string WithoutTemplateArguments(const std::string& name) {
  std::string shorter;
  int depth = 0;
  for (const char letter : name) {
    const bool opens = letter == '<' && !shorter.ends_with("operator") && !shorter.ends_with("operator<");
    if (letter == '>' && depth > 0) --depth;
    if (depth == 0) shorter += opens ? "<..." : std::string(1, letter);
    if (opens) ++depth;
  }
  return depth == 0 && shorter.size() < name.size() ? shorter : name;
}

std::string Shorten(std::string text, size_t width) {
  if (DisplayWidth(text) > width) text = WithoutTemplateArguments(text);
  if (DisplayWidth(text) <= width) return text;
  size_t end = 0;
  for (size_t kept = 0; kept + 3 < width; ++kept) {
    while ((static_cast<unsigned char>(text[++end]) & 0xc0) == 0x80) continue;
  }
  return text.substr(0, end) + std::string(std::min<size_t>(width, 3), '.');
}

class Layout {
 public:
  explicit Layout(const Table& table) : widths_(table.columns.size()), is_numeric_(widths_.size()) {
    Measure(HeaderRow(table));
    table.rows([this](const Row& row) { return Measure(row); });
  }

  // Drops the columns that would leave the names no room, from the right, and then narrows the widest text.
  void Fit(size_t width, size_t key_count) {
    const auto least = [&] {
      size_t sum = 0;
      for (size_t column = 0; column < widths_.size(); ++column) {
        sum += kGap + (is_numeric_[column] ? widths_[column]
                                           : std::min(widths_[column], column == 0 ? width * 2 / 5 : 16));
      }
      return sum - kGap;
    };
    for (; widths_.size() > key_count + 1 && least() > width; ++dropped_) widths_.pop_back();
    while (std::accumulate(widths_.begin(), widths_.end(), kGap * (widths_.size() - 1)) > width) {
      const auto excess = [&](size_t column) {
        return is_numeric_[column] ? 0 : widths_[column] * (column == 0 ? 1 : 2);
      };
      size_t widest = 0;
      for (size_t column = 1; column < widths_.size(); ++column)
        widest = excess(column) > excess(widest) ? column : widest;
      if (is_numeric_[widest] || widths_[widest] <= 4) break;
      widths_[widest] = std::min(widths_[widest] - 1, width);
      is_narrowed_ = true;
    }
  }

  const std::string& Line(const Row& row) {
    size_t start = 0;
    line_.assign(std::accumulate(widths_.begin(), widths_.end(), kGap * widths_.size()), ' ');
    for (size_t column = 0; column < widths_.size(); ++column) {
      const size_t indent = column == 0 ? row.depth : 0;
      std::string_view text = Spell(row.cells[column]);
      if (is_narrowed_) text = Narrow(text, indent, widths_[column]);
      const size_t letters = DisplayWidth(text);
      const size_t padding = widths_[column] - letters;
      if (letters < text.size()) line_.append(text.size() - letters, ' ');
      const size_t before = is_numeric_[column] ? padding : is_narrowed_ ? 0 : indent;
      text.copy(&line_[start + before], text.size());
      start += text.size() + padding + kGap;
    }
    line_.resize(start - kGap + 1);
    line_.back() = '\n';
    return line_;
  }

  Row Rule() const {
    Row rule;
    for (const size_t width : widths_) rule.cells.push_back(Cell::Text(std::string(width, '-')));
    return rule;
  }

  std::string Remark() const {
    if (!is_narrowed_ && dropped_ == 0) return {};
    return fmt::format("({} to fit; -report-width 0 shows all)\n",
                       dropped_ == 0 ? "Shortened" : fmt::format("{} more columns cut", dropped_));
  }

 private:
  // Valid until the next call. Most cells are plain text, and need no copy.
  std::string_view Spell(const Cell& cell) {
    return !cell.IsNumber() && IsPlainAscii(cell.text) ? cell.text : spelled_ = TextOf(cell);
  }

  std::string_view Narrow(std::string_view text, size_t depth, size_t width) {
    const std::string indent = depth <= width / 2
                                   ? std::string(depth, ' ')
                                   : fmt::format("{:>{}}", fmt::format("[{}] ", depth), width / 2);
    return spelled_ = Shorten(indent + std::string(text), width);
  }

  bool Measure(const Row& row) {
    for (size_t column = 0; column < widths_.size(); ++column) {
      const size_t indent = column == 0 ? row.depth : 0;
      const std::string_view text = Spell(row.cells[column]);
      if (indent + text.size() > widths_[column])
        widths_[column] = std::max(widths_[column], indent + DisplayWidth(text));
      if (row.cells[column].IsNumber()) is_numeric_[column] = true;
    }
    return true;
  }

  std::vector<size_t> widths_;
  std::vector<bool> is_numeric_;
  std::string line_;
  std::string spelled_;
  size_t dropped_ = 0;
  bool is_narrowed_ = false;
};

}  // namespace

void WriteText(const Table& table, size_t width, Output& out) {
  Layout layout(table);
  if (width != 0) layout.Fit(width, table.key_count);
  out.Write(layout.Line(HeaderRow(table)));
  out.Write(layout.Line(layout.Rule()));
  table.rows([&](const Row& row) {
    out.Write(layout.Line(row));
    return true;
  });
  out.Write(layout.Remark());
}

}  // namespace xprof
