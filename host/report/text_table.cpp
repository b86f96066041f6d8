// A table as text. Its size grows only with the number of rows, however long the names and deep the tree.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "host/base/escape.h"
#include "host/report/writers.h"

namespace xprof {
namespace {

constexpr size_t kGap = 2;
// docs/reports.md states these three.
constexpr size_t kMaxCellBytes = 300;
constexpr size_t kMaxAlignedLetters = 100;  // A longer cell does not widen its column, but runs over.
constexpr size_t kMaxIndent = 100;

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

// A space for each level. Past `max_levels` the depth is given as a number.
std::string Indentation(size_t depth, size_t max_levels) {
  if (depth > max_levels) return fmt::format("{:>{}}", fmt::format("[{}] ", depth), max_levels);
  std::string spaces(depth, ' ');
  return spaces;
}

// Spells cells, within kMaxCellBytes. What it returns is valid until the next call.
class CellSpeller {
 public:
  std::string_view Spell(const Cell& cell) {
    if (cell.IsNumber() || cell.text.size() > kMaxCellBytes || !IsPlainAscii(cell.text))
      return SpellSlowly(cell);
    return cell.text;
  }

 private:
  std::string_view SpellSlowly(const Cell& cell) {
    if (cell.IsNumber() || cell.text.size() <= kMaxCellBytes) {
      spelled_ = TextOf(cell);
      return spelled_;
    }
    const auto [entry, is_new] = cut_texts_.try_emplace(cell.text);
    if (is_new) entry->second = Cut(cell.text);
    return entry->second;
  }

  // A call graph puts spaces before some mentions of a name, and all mentions must read the same.
  static std::string Cut(const std::string& text) {
    const size_t margin = std::min(text.find_first_not_of(' '), kMaxIndent);
    const std::string name = Printable(text.substr(margin));
    const bool fits = text.size() - margin <= kMaxCellBytes;
    return text.substr(0, margin) +
           (fits ? name : CutName(WithoutTemplateArguments(name), kMaxCellBytes, name));
  }

  std::string spelled_;
  std::unordered_map<std::string, std::string> cut_texts_;  // A tree has one name in many rows.
};

class Layout {
 public:
  // `width` is zero for no limit.
  Layout(const Table& table, size_t width)
      : has_limit_(width != 0), widths_(table.columns.size()), is_numeric_(widths_.size()) {
    Measure(HeaderRow(table), SIZE_MAX);
    table.rows([this](const Row& row) {
      Measure(row, has_limit_ ? SIZE_MAX : kMaxAlignedLetters);
      return true;
    });
    if (has_limit_) Fit(width, table.key_count);
  }

  // Valid until the next call.
  const std::string& Line(const Row& row) {
    line_.clear();
    size_t letters = 0;
    const auto pad_to = [&](size_t position) {
      if (position <= letters) return;
      line_.append(position - letters, ' ');
      letters = position;
    };
    size_t start = 0;
    for (size_t column = 0; column < widths_.size(); ++column) {
      const std::string_view text = TextIn(row, column);
      const size_t text_letters = DisplayWidth(text);
      const size_t end = start + widths_[column];
      if (column > 0) pad_to(letters + kGap);  // The cell before may have run over.
      pad_to(is_numeric_[column] && text_letters < widths_[column] ? end - text_letters : start);
      line_ += text;
      letters += text_letters;
      pad_to(end);
      start = end + kGap;
    }
    line_ += '\n';
    return line_;
  }

  std::string Rule() const {
    std::string rule;
    for (const size_t width : widths_) {
      if (!rule.empty()) rule.append(kGap, ' ');
      rule.append(width, '-');
    }
    return rule + '\n';
  }

  std::string Remark() const {
    if (!is_narrowed_ && dropped_ == 0) return {};
    return fmt::format("({} to fit; -report-width 0 shows all)\n",
                       dropped_ == 0 ? "Shortened" : fmt::format("{} more columns cut", dropped_));
  }

 private:
  void Measure(const Row& row, size_t max_letters) {
    for (size_t column = 0; column < widths_.size(); ++column) {
      const size_t indent = column == 0 ? std::min(row.depth, kMaxIndent) : 0;
      const size_t letters = DisplayWidth(speller_.Spell(row.cells[column]));
      if (letters <= max_letters) widths_[column] = std::max(widths_[column], indent + letters);
      if (row.cells[column].IsNumber()) is_numeric_[column] = true;
    }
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

  // With its indentation. Valid until the next call.
  std::string_view TextIn(const Row& row, size_t column) {
    const std::string_view text = speller_.Spell(row.cells[column]);
    const size_t depth = column == 0 ? row.depth : 0;
    if (depth == 0 && !is_narrowed_) return text;
    cell_ = Indentation(depth, is_narrowed_ ? std::min(widths_[column] / 2, kMaxIndent) : kMaxIndent);
    cell_ += text;
    if (is_narrowed_) cell_ = Shorten(cell_, widths_[column]);
    return cell_;
  }

  const bool has_limit_;
  std::vector<size_t> widths_;
  std::vector<bool> is_numeric_;
  CellSpeller speller_;
  std::string line_;
  std::string cell_;
  size_t dropped_ = 0;
  bool is_narrowed_ = false;
};

}  // namespace

void WriteText(const Table& table, size_t width, Output& out) {
  Layout layout(table, width);
  out.Write(layout.Line(HeaderRow(table)));
  out.Write(layout.Rule());
  table.rows([&](const Row& row) {
    out.Write(layout.Line(row));
    return true;
  });
  out.Write(layout.Remark());
}

}  // namespace xprof
