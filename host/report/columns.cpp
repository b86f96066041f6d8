#include "host/report/columns.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/query/derived.h"
#include "host/report/arrange.h"

namespace xprof {
namespace {

// Trees and comparisons have several columns for a metric, whose names hold its header.
bool IsAnyColumnChosen(const std::string& header, const ReportOptions& options) {
  for (const char* prefix : {"Result 1:", "Result 2:", "Difference:"}) {
    for (const char* suffix : {":Total", ":Self"}) {
      if (IsColumnChosen(prefix + header + suffix, options)) return true;
    }
  }
  return false;
}

}  // namespace

std::string HeaderOf(const MetricInfo& metric) {
  return !metric.title.empty() ? metric.title
         : metric.is_event     ? "Hardware Event Count:" + metric.name
                               : metric.name;
}

MetricColumns::MetricColumns(const Profile& profile, const ReportOptions& options, Kind kind)
    : profile_(&profile), shows_percent_(options.shows_percent), sorting_metric_(options.query.metric) {
  const bool has_events = std::ranges::any_of(
      profile.metrics, [](const MetricInfo& metric) { return metric.is_event && metric.HasColumn(); });
  for (size_t index = 0; index < profile.metrics.size(); ++index) {
    const MetricInfo& metric = profile.metrics[index];
    const bool by_own_name = kind == Kind::kEvents && has_events;
    if (!(metric.HasColumn() || (metric.kind == MetricKind::kSpan && options.query.includes_spans)) ||
        (by_own_name && !metric.is_event) || (kind == Kind::kLines && metric.period == 0) ||
        (kind == Kind::kTree && metric.kind == MetricKind::kPerFunction)) {
      continue;
    }
    metrics_.push_back(index);
    headers_.push_back(by_own_name ? "Hardware Event Count:" + metric.name : HeaderOf(metric));
    if (IsAnyColumnChosen(headers_.back(), options)) shown_metrics_.push_back(index);
  }
  if (shown_metrics_.empty()) shown_metrics_ = metrics_;
  for (const FormulaRecord& formula : profile.formulas) {
    if (kind != Kind::kEvents) headers_.push_back(formula.name + (formula.is_percent ? "(%)" : ""));
  }
}

Cell MetricColumns::Value(size_t column, std::span<const uint64_t> values) const {
  if (column < metrics_.size() && shows_percent_ &&
      MetricCell(*profile_, metrics_[column], values).IsNumber()) {
    return Cell::Share(values[metrics_[column]], profile_->metrics[metrics_[column]].sampled);
  }
  return column < metrics_.size()
             ? MetricCell(*profile_, metrics_[column], values)
             : FormulaCell(*profile_, profile_->formulas[column - metrics_.size()], values);
}

Cell MetricColumns::Share(size_t column, std::span<const uint64_t> values,
                          std::span<const uint64_t> totals) const {
  const Cell value = Value(column, values);
  return column < metrics_.size() && value.IsNumber()
             ? Cell::Share(values[metrics_[column]], totals[metrics_[column]])
             : value;
}

void MetricColumns::Append(std::span<const uint64_t> values, Row& row) const {
  if (sorting_metric_ < values.size()) row.weight = values[sorting_metric_];
  for (size_t column = 0; column < headers_.size(); ++column) row.cells.push_back(Value(column, values));
}

ReportOptions SortedByShownMetric(const Profile& profile, ReportOptions options, MetricColumns::Kind kind) {
  if (options.is_metric_named) return options;
  std::vector<size_t> candidates = MetricColumns(profile, options, kind).shown_metrics();
  std::erase_if(candidates, [&](size_t metric) { return profile.metrics[metric].sampled == 0; });
  if (!candidates.empty() && std::ranges::count(candidates, options.query.metric) == 0)
    options.query.metric = candidates.front();
  return options;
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

std::vector<const Dimension*> FlatGrouping(const ReportOptions& options) {
  std::vector<const Dimension*> grouping;
  const auto add = [&](const Dimension& dimension) {
    if (std::ranges::count(grouping, dimension.header, &Dimension::header) == 0)
      grouping.push_back(&dimension);
  };
  for (const Dimension* dimension : options.group_by) {
    if (!dimension->within.empty()) add(FindDimension(dimension->within));
    add(*dimension);
  }
  if (grouping.empty()) add(FindDimension("function"));
  return grouping;
}

std::vector<const Dimension*> TreeGrouping(const ReportOptions& options) {
  std::vector<const Dimension*> grouping = options.group_by;
  if (grouping.empty() || !grouping.back()->IsOfCode()) grouping.push_back(&FindDimension("function"));
  return grouping;
}

void AppendHeaders(const std::vector<const Dimension*>& dimensions, Table& table) {
  for (const Dimension* dimension : dimensions) table.columns.emplace_back(dimension->header);
}

void AppendDetails(const std::vector<const Dimension*>& details, const CallTree& calls, uint32_t node,
                   Row& row) {
  for (const Dimension* detail : details) {
    row.cells.push_back(calls.IsFrame(node) ? detail->value(calls.tree.PlaceOf(node))
                                            : Cell::Text(detail == details.back() ? "0" : kUnknownName));
  }
}

}  // namespace xprof
