#include "host/report/columns.h"

#include <algorithm>

#include "host/query/derived.h"
#include "host/report/arrange.h"
#include "host/report/titles.h"

namespace xprof {
namespace {

// Trees and comparisons have several columns for a metric, and -column may name any of them.
bool IsAnyColumnOfMetricChosen(const std::string& metric_title, const ReportOptions& options) {
  for (const char* prefix :
       {title::kFirstResultPrefix, title::kSecondResultPrefix, title::kDifferencePrefix}) {
    for (const char* suffix : {title::kTotalSuffix, title::kSelfSuffix}) {
      if (IsColumnChosen(prefix + metric_title + suffix, options)) return true;
    }
  }
  return false;
}

bool HasEventColumn(const MetricInfo& metric) { return metric.IsEvent() && metric.HasColumn(); }

bool IsInChoice(const MetricInfo& metric, MetricChoice choice) {
  switch (choice) {
    case MetricChoice::kAll:
      break;
    case MetricChoice::kWithStacks:
      return metric.kind != MetricKind::kPerFunction;
    case MetricChoice::kSampled:
      return metric.HasInstructions();
    case MetricChoice::kEvents:
      return metric.IsEvent();
  }
  return true;
}

}  // namespace

MetricColumns::MetricColumns(const Profile& profile, const ReportOptions& options, MetricChoice choice)
    : profile_(&profile), shows_percent_(options.shows_percent), sorting_metric_(options.query.metric) {
  const bool has_formulas = choice != MetricChoice::kEvents;
  if (choice == MetricChoice::kEvents && std::ranges::none_of(profile.metrics, HasEventColumn)) {
    choice = MetricChoice::kAll;
  }

  for (size_t index = 0; index < profile.metrics.size(); ++index) {
    const MetricInfo& metric = profile.metrics[index];
    const bool is_wanted_span = metric.kind == MetricKind::kSpan && options.query.includes_spans;
    const bool has_column = metric.HasColumn() || is_wanted_span;
    if (!has_column || !IsInChoice(metric, choice)) continue;

    metrics_.push_back(index);
    titles_.push_back(choice == MetricChoice::kEvents ? metric.EventColumnTitle() : metric.ColumnTitle());
    if (IsAnyColumnOfMetricChosen(titles_.back(), options)) shown_metrics_.push_back(index);
  }
  if (shown_metrics_.empty()) shown_metrics_ = metrics_;

  if (!has_formulas) return;
  for (const auto& formula : profile.formulas) {
    titles_.push_back(formula.is_percent ? formula.name + "(%)" : formula.name);
  }
}

Cell MetricColumns::Value(size_t column, std::span<const uint64_t> values) const {
  if (IsFormula(column)) return FormulaCell(*profile_, profile_->formulas[column - metrics_.size()], values);

  const size_t metric = metrics_[column];
  Cell value = MetricCell(*profile_, metric, values);
  if (!shows_percent_ || !value.IsNumber()) return value;
  return Cell::Share(values[metric], profile_->metrics[metric].sampled);
}

Cell MetricColumns::Share(size_t column, std::span<const uint64_t> values,
                          std::span<const uint64_t> totals) const {
  Cell value = Value(column, values);
  if (IsFormula(column) || !value.IsNumber()) return value;

  const size_t metric = metrics_[column];
  return Cell::Share(values[metric], totals[metric]);
}

void MetricColumns::Append(std::span<const uint64_t> values, Row& row) const {
  if (sorting_metric_ < values.size()) row.weight = values[sorting_metric_];
  for (size_t column = 0; column < titles_.size(); ++column) row.cells.push_back(Value(column, values));
}

std::string MetricColumns::InclusiveTitle() const {
  return profile_->metrics[sorting_metric_].ColumnTitle() + title::kTotalSuffix;
}

Cell MetricColumns::InclusiveValue(uint64_t weight) const {
  const MetricInfo& metric = profile_->metrics[sorting_metric_];
  return shows_percent_ ? Cell::Share(weight, metric.sampled) : Cell::Amount(weight, metric.unit);
}

ReportOptions SortedByShownMetric(const Profile& profile, ReportOptions options, MetricChoice choice) {
  if (options.is_metric_named) return options;

  std::vector<size_t> candidates = MetricColumns(profile, options, choice).shown_metrics();
  std::erase_if(candidates, [&](size_t metric) { return profile.metrics[metric].sampled == 0; });
  const bool is_candidate = std::ranges::count(candidates, options.query.metric) > 0;
  if (!is_candidate && !candidates.empty()) options.query.metric = candidates.front();
  return options;
}

}  // namespace xprof
