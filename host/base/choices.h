// Looks names up in the tables that drive the command line, and helps with near misses.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/base/error.h"

namespace xprof {

// A row of a table that only gives names to values.
template <typename Value>
struct Named {
  std::string_view name;
  Value value;
};

// The candidate that `word` is most likely a slip or an abbreviation of. Empty when none is near.
std::string Nearest(std::string_view word, const std::vector<std::string>& candidates);

// The usage error for a `word` that is not among the choices. `what` is the kind of thing, such as "report".
Error UnknownChoice(std::string_view what, std::string_view word, const std::vector<std::string>& choices);

// A table is any range of rows that have a `name`.
template <typename Table>
std::vector<std::string> NamesOf(const Table& table) {
  std::vector<std::string> names;
  names.reserve(std::size(table));
  for (const auto& row : table) names.emplace_back(row.name);
  return names;
}

// The row that has the name `word`. Throws UnknownChoice if there is none.
template <typename Table>
const auto& Choose(const Table& table, std::string_view word, std::string_view what) {
  for (const auto& row : table) {
    if (row.name == word) return row;
  }
  throw UnknownChoice(what, word, NamesOf(table));
}

}  // namespace xprof
