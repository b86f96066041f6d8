// A value in a report, which each output format spells in its own way.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <utility>

#include "target/format/metrics.h"

namespace xprof {

struct Cell {
  // Which of the fields holds the value, and in what unit.
  enum class Kind : uint8_t {
    kEmpty,        // None does: it could not be measured, or does not apply.
    kText,         // `text`.
    kCount,        // `count`.
    kNanoseconds,  // `count`.
    kPercent,      // `real`.
    kRatio,        // `real`.
    kTimeChange,   // `real`, in seconds, with a sign.
    kCountChange,  // `real`, with a sign.
  };

  // A field that the kind does not show may still keep two cells apart that look alike.
  Kind kind = Kind::kEmpty;
  uint64_t count = 0;
  double real = 0;
  std::string text;

  static Cell Text(std::string text) { return {.kind = Kind::kText, .text = std::move(text)}; }
  static Cell TextIfAny(std::string text) { return text.empty() ? Cell() : Text(std::move(text)); }
  // For a value that applies, and that the target did not give.
  static Cell Unavailable() { return Text("unavailable"); }
  static Cell Count(uint64_t count) { return {.kind = Kind::kCount, .count = count}; }
  static Cell Time(uint64_t ns) { return {.kind = Kind::kNanoseconds, .count = ns}; }
  static Cell Ratio(double value) { return {.kind = Kind::kRatio, .real = value}; }
  static Cell Percent(double percent) { return {.kind = Kind::kPercent, .real = percent}; }

  static Cell Amount(uint64_t value, Unit unit) {
    return unit == Unit::kNanoseconds ? Time(value) : Count(value);
  }

  static Cell Change(double value, Unit unit) {
    constexpr double kNanosecondsPerSecond = 1e9;
    if (unit == Unit::kNanoseconds) return {.kind = Kind::kTimeChange, .real = value / kNanosecondsPerSecond};
    return {.kind = Kind::kCountChange, .real = value};
  }

  static Cell Share(uint64_t part, uint64_t whole) {
    if (whole == 0) return Percent(0);
    return Percent(100 * static_cast<double>(part) / static_cast<double>(whole));
  }

  bool IsNumber() const { return kind != Kind::kEmpty && kind != Kind::kText; }

  double Number() const {
    const bool is_whole_number = kind == Kind::kCount || kind == Kind::kNanoseconds;
    return is_whole_number ? static_cast<double>(count) : real;
  }

  // A grouping's value as a filter spells it. Groupings have no other numbers than counts.
  std::string AsKey() const { return IsNumber() ? std::to_string(count) : text; }

  std::partial_ordering operator<=>(const Cell&) const = default;
};

}  // namespace xprof
