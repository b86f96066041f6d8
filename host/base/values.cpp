#include "host/base/values.h"

#include <fmt/format.h>

#include <charconv>

#include "host/base/choices.h"

namespace xprof {
namespace {

template <typename Number>
bool ParseWhole(const std::string& text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

bool ParseBool(const std::string& text) {
  constexpr Named<bool> kWords[] = {{"true", true}, {"false", false}, {"on", true}, {"off", false},
                                    {"yes", true},  {"no", false},    {"1", true},  {"0", false}};
  return Choose(kWords, Lower(text), "truth value").value;
}

double ParseReal(const std::string& text, std::string_view what, double least, double most) {
  double number = 0;
  if (ParseWhole(text, number) && number >= least && number <= most) return number;
  throw UsageError(fmt::format("'{}' will not do for {}", text, what),
                   fmt::format("give a number from {} to {}", least, most));
}

uint64_t ParseCount(const std::string& text, std::string_view what, uint64_t least) {
  uint64_t number = 0;
  if (ParseWhole(text, number) && number >= least) return number;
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
