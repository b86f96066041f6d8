#include "host/report/cell_text.h"

#include <fmt/format.h>

#include "host/base/escape.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

std::string TimeAsText(uint64_t ns) {
  if (ns == 0) return "0s";
  const int digits = ns < kMillisecond ? 6 : 3;
  return fmt::format("{:.{}f}s", InSeconds(ns), digits);
}

std::string PercentAsText(double percent) {
  // Most rows of a large tree round to zero, and formatting a real number is slow.
  if (percent >= 0 && percent < 0.04) return "0.0%";
  return fmt::format("{:.1f}%", percent);
}

}  // namespace

double InSeconds(uint64_t ns) { return static_cast<double>(ns) / kSecond; }

std::string TextOf(const Cell& cell) {
  switch (cell.kind) {
    case Cell::Kind::kNanoseconds:
      return TimeAsText(cell.count);
    case Cell::Kind::kPercent:
      return PercentAsText(cell.real);
    case Cell::Kind::kRatio:
      return fmt::format("{:.3f}", cell.real);
    case Cell::Kind::kTimeChange:
      return cell.real == 0 ? "0s" : fmt::format("{:.3f}s", cell.real);
    case Cell::Kind::kCount:
    case Cell::Kind::kCountChange:
      return PlainNumberOf(cell);
    case Cell::Kind::kEmpty:
    case Cell::Kind::kText:
      break;
  }
  return Printable(cell.text);
}

std::string PlainNumberOf(const Cell& cell) {
  if (cell.kind == Cell::Kind::kCount) return std::to_string(cell.count);
  if (cell.kind == Cell::Kind::kCountChange) return fmt::format("{:.0f}", cell.real);
  const double value = cell.kind == Cell::Kind::kNanoseconds ? InSeconds(cell.count) : cell.real;
  return value == 0 ? "0.0" : fmt::format("{:.6f}", value);
}

}  // namespace xprof
