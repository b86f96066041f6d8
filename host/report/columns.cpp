#include "host/report/columns.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/profile/derived.h"

namespace xprof {

std::string HeaderOf(const MetricInfo& metric) {
  return !metric.title.empty() ? metric.title
         : metric.is_event     ? "Hardware Event Count:" + metric.name
                               : metric.name;
}

MetricColumns::MetricColumns(const Profile& profile, Kind kind) : profile_(&profile) {
  const bool has_events = std::ranges::any_of(
      profile.metrics, [](const MetricInfo& metric) { return metric.is_event && metric.HasColumn(); });
  for (size_t index = 0; index < profile.metrics.size(); ++index) {
    const MetricInfo& metric = profile.metrics[index];
    const bool by_own_name = kind == Kind::kEvents && has_events;
    if (!metric.HasColumn() || (by_own_name && !metric.is_event) ||
        (kind == Kind::kLines && metric.period == 0) ||
        (kind == Kind::kTree && metric.kind == MetricKind::kPerFunction)) {
      continue;
    }
    metrics_.push_back(index);
    headers_.push_back(by_own_name ? "Hardware Event Count:" + metric.name : HeaderOf(metric));
  }
  for (const FormulaRecord& formula : profile.formulas) {
    if (kind != Kind::kEvents) headers_.push_back(formula.name + (formula.is_percent ? "(%)" : ""));
  }
}

Cell MetricColumns::Value(size_t column, std::span<const uint64_t> values) const {
  return column < metrics_.size()
             ? MetricCell(*profile_, metrics_[column], values)
             : FormulaCell(*profile_, profile_->formulas[column - metrics_.size()], values);
}

Cell MetricColumns::Share(size_t column, std::span<const uint64_t> values,
                          std::span<const uint64_t> totals) const {
  const Cell value = Value(column, values);
  return column < metrics_.size() && value.IsNumber() ? Cell::Share(value.count, totals[metrics_[column]])
                                                      : value;
}

void MetricColumns::Append(std::span<const uint64_t> values, Row& row) const {
  for (size_t column = 0; column < headers_.size(); ++column) row.cells.push_back(Value(column, values));
}

std::vector<const Dimension*> FunctionDetails(const std::vector<const Dimension*>& grouping) {
  std::vector<const Dimension*> details;
  if (std::ranges::count(grouping, &FindDimension("function")) == 0) return details;
  for (const char* name : {"module", "function-full", "function-file", "function-start-address"}) {
    const Dimension& detail = FindDimension(name);
    if (std::ranges::count(grouping, detail.header, &Dimension::header) == 0) details.push_back(&detail);
  }
  return details;
}

const Dimension& FrameDimension(const ReportOptions& options, std::string_view report) {
  if (options.group_by.empty()) return FindDimension("function");
  if (options.group_by.size() > 1 || !options.group_by[0]->IsOfCode()) {
    throw UsageError(
        fmt::format("the {} report takes one grouping, and only one of code", report),
        "use -group-by function, module or source-line, or -report hotspots for other groupings");
  }
  return *options.group_by[0];
}

}  // namespace xprof
