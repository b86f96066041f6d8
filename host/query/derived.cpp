#include "host/query/derived.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace xprof {
namespace {

double NumberIn(std::string_view text) {
  double number = NAN;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace

Cell MetricCell(const Profile& profile, size_t metric, std::span<const uint64_t> values) {
  const MetricInfo& info = profile.metrics[metric];
  if (info.NeverRan() || (info.kind == MetricKind::kPerFunction && values[metric] == 0)) return {};
  return Cell::Amount(values[metric], info.unit);
}

Cell FormulaCell(const Profile& profile, const FormulaRecord& formula, std::span<const uint64_t> values) {
  std::vector<double> stack;
  for (const std::string& word : formula.postfix) {
    if (word.size() == 1 && std::string_view("+-*/").find(word[0]) != std::string::npos) {
      if (stack.size() < 2) return {};
      const double right = stack.back();
      stack.pop_back();
      double& left = stack.back();
      left = word == "+"   ? left + right
             : word == "-" ? left - right
             : word == "*" ? left * right
                           : left / right;
    } else if (const size_t metric = profile.FindMetric(word); metric != Profile::kNoMetric) {
      stack.push_back(profile.metrics[metric].NeverRan() ? NAN : static_cast<double>(values[metric]));
    } else {
      stack.push_back(NumberIn(word));
    }
  }
  if (stack.size() != 1 || !std::isfinite(stack[0])) return {};
  // Sampling noise can take a share of slots a little outside its range.
  return formula.is_percent ? Cell{Cell::Kind::kPercent, 0, 100 * std::clamp(stack[0], 0.0, 1.0)}
                            : Cell::Ratio(stack[0]);
}

bool IsBeyondLimit(const FormulaRecord& formula, const Cell& value) {
  if (formula.limit.size() < 3 || !value.IsNumber()) return false;
  const double limit = NumberIn(std::string_view(formula.limit).substr(2));
  return formula.limit[0] == '>' ? value.real > limit : value.real < limit;
}

std::vector<uint64_t> CountedTotals(const Profile& profile) {
  std::vector<uint64_t> totals;
  totals.reserve(profile.metrics.size());
  for (const MetricInfo& metric : profile.metrics) totals.push_back(metric.counted);
  return totals;
}

}  // namespace xprof
