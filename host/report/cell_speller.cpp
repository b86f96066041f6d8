#include "host/report/cell_speller.h"

#include <algorithm>

#include "host/report/cell_text.h"

namespace xprof {
namespace {

// Turns Grid<double, 3>::step into Grid<...>::step. A name whose brackets do not balance stays as it is.
std::string WithoutTemplateArguments(const std::string& name) {
  std::string shorter;
  int depth = 0;
  for (const char letter : name) {
    const bool opens = letter == '<' && !shorter.ends_with("operator") && !shorter.ends_with("operator<");
    if (opens) {
      if (depth == 0) shorter += "<...";
      ++depth;
      continue;
    }
    if (letter == '>' && depth > 0) --depth;
    if (depth == 0) shorter += letter;
  }
  return depth == 0 && shorter.size() < name.size() ? shorter : name;
}

// A call graph puts spaces before some mentions of a name. They do not count, so all mentions read the same.
std::string CutLongText(const std::string& text) {
  const size_t margin_bytes = std::min(text.find_first_not_of(' '), kMaxIndent);
  const std::string margin = text.substr(0, margin_bytes);
  const std::string name = Printable(text.substr(margin_bytes));
  if (text.size() - margin_bytes <= kMaxCellBytes) return margin + name;
  return margin + CutName(WithoutTemplateArguments(name), kMaxCellBytes, name);
}

}  // namespace

const std::string& CellSpeller::SpellSlowly(const Cell& cell) {
  if (cell.IsNumber() || cell.text.size() <= kMaxCellBytes) {
    spelled_ = TextOf(cell);
    return spelled_;
  }
  const auto [entry, is_new] = cut_texts_.try_emplace(cell.text);
  if (is_new) entry->second = CutLongText(cell.text);
  return entry->second;
}

std::string ShortenToWidth(std::string text, size_t width) {
  if (DisplayWidth(text) > width) text = WithoutTemplateArguments(text);
  if (DisplayWidth(text) <= width) return text;

  const size_t dot_count = std::min<size_t>(width, 3);
  return std::string(PrefixOfWidth(text, width - dot_count)) + std::string(dot_count, '.');
}

}  // namespace xprof
