#include "host/model/metric_info.h"

#include <algorithm>

namespace xprof {

std::string MetricInfo::ColumnTitle() const {
  if (!title.empty()) return title;
  return IsEvent() ? EventColumnTitle() : name;
}

std::string MetricInfo::EventColumnTitle() const { return kEventCountTitle + (":" + name); }

bool AreSameMetric(const MetricRecord& first, const MetricRecord& second) {
  const bool goes_by_role = FindRole(first.role) != nullptr || FindRole(second.role) != nullptr;
  return goes_by_role ? first.role == second.role : first.name == second.name;
}

void AddFormulaOnce(const FormulaRecord& formula, std::vector<FormulaRecord>& formulas) {
  constexpr size_t kMaxFormulas = 256;
  const bool is_known = std::ranges::count(formulas, formula.name, &FormulaRecord::name) > 0;
  if (!is_known && formulas.size() < kMaxFormulas) formulas.push_back(formula);
}

const FormulaRecord* FormulaSet::Find(const std::string& name) const {
  const auto found = std::ranges::find(formulas, name, &FormulaRecord::name);
  return found != formulas.end() ? &*found : nullptr;
}

bool AreSameFormula(const FormulaRecord* first, const FormulaRecord* second) {
  const bool first_has_value = first != nullptr && !first->postfix.empty();
  const bool second_has_value = second != nullptr && !second->postfix.empty();
  if (!first_has_value || !second_has_value) return first_has_value == second_has_value;
  return first->postfix == second->postfix && first->is_percent == second->is_percent;
}

}  // namespace xprof
