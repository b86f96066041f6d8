// Looks names up in the tables that drive the command line, and helps with near misses.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/base/error.h"

namespace xprof {

// Thrown for the word "?".
struct ChoicesWanted {
  std::vector<std::string> names;
};

// Empty when nothing is near.
std::string Nearest(std::string_view word, const std::vector<std::string>& candidates);

Error UnknownChoice(std::string_view what, std::string_view word, const std::vector<std::string>& choices);

template <typename Table>
std::vector<std::string> NamesOf(const Table& table) {
  std::vector<std::string> names;
  names.reserve(std::size(table));
  for (const auto& row : table) names.emplace_back(row.name);
  return names;
}

template <typename Table>
const auto& Choose(const Table& table, std::string_view word, std::string_view what) {
  for (const auto& row : table) {
    if (row.name == word) return row;
  }
  if (word == "?") throw ChoicesWanted{NamesOf(table)};
  throw UnknownChoice(what, word, NamesOf(table));
}

template <typename Value>
struct Named {
  std::string_view name;
  Value value;
};

}  // namespace xprof
