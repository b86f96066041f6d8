// A value in a report, which each output format spells in its own way.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <utility>

#include "target/format/records.h"

namespace xprof {

struct Cell {
  enum class Kind : uint8_t {
    kEmpty,
    kText,
    kCount,
    kNanoseconds,
    kPercent,
    kRatio,
    kTimeChange,
    kCountChange
  };

  Kind kind = Kind::kEmpty;
  uint64_t count = 0;
  double real = 0;
  std::string text;

  static Cell Text(std::string text) { return {Kind::kText, 0, 0, std::move(text)}; }
  static Cell Count(uint64_t count) { return {Kind::kCount, count}; }
  static Cell Time(uint64_t ns) { return {Kind::kNanoseconds, ns}; }
  static Cell Amount(uint64_t value, Unit unit) {
    return unit == Unit::kNanoseconds ? Time(value) : Count(value);
  }
  static Cell Change(double value, Unit unit) {
    return unit == Unit::kNanoseconds ? Cell{Kind::kTimeChange, 0, value / 1e9}
                                      : Cell{Kind::kCountChange, 0, value};
  }
  static Cell Ratio(double value) { return {Kind::kRatio, 0, value}; }
  static Cell Share(uint64_t part, uint64_t whole) {
    return {Kind::kPercent, 0, whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole)};
  }

  bool IsNumber() const { return kind != Kind::kEmpty && kind != Kind::kText; }
  double Number() const {
    return kind == Kind::kCount || kind == Kind::kNanoseconds ? static_cast<double>(count) : real;
  }
  std::partial_ordering operator<=>(const Cell&) const = default;
};

}  // namespace xprof
