#include "host/query/derived.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

namespace xprof {
namespace {

// Not a number if the text is none, which then spreads through all arithmetic.
double NumberIn(std::string_view text) {
  double number = NAN;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

bool IsOperatorWord(std::string_view word) {
  return word == "+" || word == "-" || word == "*" || word == "/";
}

double ApplyOperator(std::string_view word, double left, double right) {
  if (word == "+") return left + right;
  if (word == "-") return left - right;
  if (word == "*") return left * right;
  return left / right;
}

double OperandValue(const Profile& profile, const std::string& word, std::span<const uint64_t> values) {
  const std::optional<MetricIndex> metric = profile.FindMetricNamed(word);
  if (!metric) return NumberIn(word);
  if (profile.metrics[*metric].NeverRan()) return NAN;
  return static_cast<double>(values[*metric]);
}

// Not a number for a malformed formula.
double EvaluatePostfix(const Profile& profile, const std::vector<std::string>& postfix,
                       std::span<const uint64_t> values) {
  std::vector<double> stack;
  for (const std::string& word : postfix) {
    if (!IsOperatorWord(word)) {
      stack.push_back(OperandValue(profile, word, values));
      continue;
    }
    if (stack.size() < 2) return NAN;
    const double right = stack.back();
    stack.pop_back();
    stack.back() = ApplyOperator(word, stack.back(), right);
  }
  return stack.size() == 1 ? stack.front() : NAN;
}

// The definition that all targets with a part in the row agree on. Null if there is none.
const FormulaRecord* DefinitionForRow(const Profile& profile, const FormulaRecord& formula,
                                      std::span<const uint64_t> values) {
  if (profile.formula_sets.empty()) return &formula;

  // A row that was not summed by a KeyTree does not tell its targets, and may have a part of each.
  const auto is_in_row = [&](const FormulaSet& set) { return values[set.presence] != 0; };
  const bool tells_targets = std::ranges::any_of(profile.formula_sets, is_in_row);

  const FormulaRecord* agreed = nullptr;
  for (const FormulaSet& set : profile.formula_sets) {
    if (tells_targets && !is_in_row(set)) continue;
    const FormulaRecord* own = set.Find(formula.name);
    if (own == nullptr) return nullptr;
    if (agreed != nullptr && !AreSameFormula(agreed, own)) return nullptr;
    agreed = own;
  }
  return agreed;
}

}  // namespace

Cell MetricCell(const Profile& profile, size_t metric, std::span<const uint64_t> values) {
  const MetricInfo& info = profile.metrics[metric];
  // Calls are counted for a few functions only, so zero there means unknown.
  const bool is_uncounted_function = info.kind == MetricKind::kPerFunction && values[metric] == 0;
  if (info.NeverRan() || is_uncounted_function) return {};
  return Cell::Amount(values[metric], info.unit);
}

Cell FormulaCell(const Profile& profile, const FormulaRecord& formula, std::span<const uint64_t> values) {
  const FormulaRecord* definition = DefinitionForRow(profile, formula, values);
  if (definition == nullptr) return {};
  const double value = EvaluatePostfix(profile, definition->postfix, values);
  if (!std::isfinite(value)) return {};

  if (!definition->is_percent) return Cell::Ratio(value);
  // Sampling noise can take a share a little outside its range.
  return Cell::Percent(100 * std::clamp(value, 0.0, 1.0));
}

bool IsBeyondLimit(const FormulaRecord& formula, const Cell& value) {
  constexpr std::string_view kAbove = "> ";
  constexpr std::string_view kBelow = "< ";
  const std::string_view limit = formula.limit;
  if (!value.IsNumber()) return false;
  if (limit.starts_with(kAbove)) return value.real > NumberIn(limit.substr(kAbove.size()));
  if (limit.starts_with(kBelow)) return value.real < NumberIn(limit.substr(kBelow.size()));
  return false;
}

std::vector<uint64_t> CountedTotals(const Profile& profile) {
  std::vector<uint64_t> totals;
  totals.reserve(profile.metrics.size());
  for (const MetricInfo& metric : profile.metrics) totals.push_back(metric.counted);
  return totals;
}

}  // namespace xprof
