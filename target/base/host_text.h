// String helpers for code that only the host runs, and that may therefore use C++20.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace xprof {

inline bool StartsWithAny(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

inline bool EndsWithAny(std::string_view text, std::initializer_list<std::string_view> ends) {
  return std::ranges::any_of(ends, [&](std::string_view end) { return text.ends_with(end); });
}

inline bool ContainsAny(std::string_view text, std::initializer_list<std::string_view> parts) {
  const auto is_in_text = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  return std::ranges::any_of(parts, is_in_text);
}

}  // namespace xprof
