#include "host/base/choices.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include "target/base/text.h"

namespace xprof {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t change = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j])) ? 0 : 1;
      diagonal = std::exchange(row[j + 1], std::min({row[j] + 1, row[j + 1] + 1, diagonal + change}));
    }
  }
  return row.back();
}

}  // namespace

std::string Nearest(std::string_view word, const std::vector<std::string>& candidates) {
  std::string nearest;
  size_t least = std::max<size_t>(2, word.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    const bool is_abbreviated = word.size() >= 3 && candidate.starts_with(word);
    const size_t distance = std::min(EditDistance(word, candidate), is_abbreviated ? 2 : SIZE_MAX);
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

Error UnknownChoice(std::string_view what, std::string_view word, const std::vector<std::string>& choices) {
  const std::string nearest = Nearest(word, choices);
  return UsageError(
      fmt::format("Cannot find {} {}", what, word.empty() ? "''" : word),
      (nearest.empty() ? "" : "did you mean " + nearest + "? ") + "The choices are " + Join(choices, ", "));
}

}  // namespace xprof
