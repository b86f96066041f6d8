#include "host/base/values.h"

#include <fmt/format.h>

#include <charconv>
#include <optional>

#include "host/base/choices.h"

namespace xprof {
namespace {

// Nothing unless the whole text is one number.
template <typename Number>
std::optional<Number> ParseNumber(const std::string& text) {
  const char* text_end = text.data() + text.size();
  Number number = 0;
  const auto [number_end, error] = std::from_chars(text.data(), text_end, number);
  if (error != std::errc() || number_end != text_end) return std::nullopt;
  return number;
}

}  // namespace

bool ParseBool(const std::string& text) {
  constexpr Named<bool> kWords[] = {{"true", true}, {"false", false}, {"on", true}, {"off", false},
                                    {"yes", true},  {"no", false},    {"1", true},  {"0", false}};
  return Choose(kWords, Lower(text), "truth value").value;
}

double ParseReal(const std::string& text, std::string_view what, double least, double most) {
  const std::optional<double> number = ParseNumber<double>(text);
  if (number && *number >= least && *number <= most) return *number;
  throw UsageError(fmt::format("'{}' will not do for {}", text, what),
                   fmt::format("give a number from {} to {}", least, most));
}

uint64_t ParseCount(const std::string& text, std::string_view what, uint64_t least) {
  const std::optional<uint64_t> number = ParseNumber<uint64_t>(text);
  if (number && *number >= least) return *number;
  throw UsageError(fmt::format("'{}' will not do for {}", text, what),
                   fmt::format("give a whole number, {} or more", least));
}

std::string Lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

}  // namespace xprof
