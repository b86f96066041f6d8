#include "host/base/choices.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "host/base/values.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// Levenshtein's distance, computed one row of its table at a time.
size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0];
    ++row[0];
    for (size_t column = 1; column <= to.size(); ++column) {
      const size_t by_insertion = row[column - 1] + 1;
      const size_t by_deletion = row[column] + 1;
      const size_t by_substitution = letter == to[column - 1] ? diagonal : diagonal + 1;
      diagonal = row[column];
      row[column] = std::min({by_insertion, by_deletion, by_substitution});
    }
  }
  return row.back();
}

}  // namespace

std::string Nearest(std::string_view word, const std::vector<std::string>& candidates) {
  // Two swapped letters are two edits, and are always forgiven. A long word may be wrong by a third.
  constexpr size_t kAlwaysNearDistance = 2;
  constexpr size_t kShortestAbbreviation = 3;
  const size_t greatest_near_distance = std::max(kAlwaysNearDistance, word.size() / 3);
  const std::string lower_word = Lower(word);

  std::string nearest;
  size_t least_distance = greatest_near_distance + 1;
  for (const std::string& candidate : candidates) {
    size_t distance = EditDistance(lower_word, Lower(candidate));
    const bool is_abbreviation = word.size() >= kShortestAbbreviation && candidate.starts_with(word);
    if (is_abbreviation) distance = std::min(distance, kAlwaysNearDistance);
    if (distance < least_distance) {
      least_distance = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

Error UnknownChoice(std::string_view what, std::string_view word, const std::vector<std::string>& choices) {
  std::string remedy = "The choices are " + Join(choices, ", ");
  const std::string nearest = Nearest(word, choices);
  if (!nearest.empty()) remedy = fmt::format("did you mean {}? {}", nearest, remedy);

  Error error = UsageError(fmt::format("Cannot find {} {}", what, word.empty() ? "''" : word), remedy);
  if (word == "?") error.set_choices_asked_for(choices);
  return error;
}

}  // namespace xprof
