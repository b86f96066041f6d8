#include "host/report/event_summary.h"

#include <fmt/format.h>

#include "host/query/derived.h"

namespace xprof {
namespace {

Cell NumberOrUnavailable(const Cell& value) { return value.IsNumber() ? value : Cell::Unavailable(); }

Row EventRow(const MetricInfo& event) {
  Row row;
  row.cells.push_back(Cell::Text(event.name));
  row.cells.push_back(event.NeverRan() ? Cell::Unavailable() : Cell::Count(event.counted));
  row.cells.push_back(event.IsSampled() ? Cell::Count(event.sample_count) : Cell());
  row.cells.push_back(event.IsSampled() ? Cell::Count(event.period) : Cell());
  row.cells.push_back(event.enabled_ns != 0 ? Cell::Share(event.running_ns, event.enabled_ns) : Cell());
  return row;
}

void AddFormula(const FormulaRecord& formula, const std::string& name, const Cell& value,
                const ReportOptions& options, Outline& outline) {
  outline.AddItem(name, NumberOrUnavailable(value));
  if (!options.shows_advice || !IsBeyondLimit(formula, value)) return;
  outline.AddNotice(Outline::Role::kAdvice, fmt::format("{} is {}. {}", name, formula.limit, formula.advice));
}

}  // namespace

void AddDerivedMetrics(const Profile& profile, const ReportOptions& options, Outline& outline) {
  const std::vector<uint64_t> totals = CountedTotals(profile);
  for (size_t index = 0; index < profile.metrics.size(); ++index) {
    const MetricInfo& metric = profile.metrics[index];
    if (metric.title.empty() || metric.kind == MetricKind::kCopy) continue;
    outline.AddItem(metric.title, NumberOrUnavailable(MetricCell(profile, index, totals)));
  }

  for (const FormulaRecord& formula : profile.formulas) {
    AddFormula(formula, formula.name, FormulaCell(profile, formula, totals), options, outline);
  }
}

void AddFormulasOfPart(const Profile& profile, const ReportOptions& options, std::span<const uint64_t> totals,
                       const std::string& prefix, Outline& outline) {
  for (const FormulaRecord& formula : profile.formulas) {
    const Cell value = FormulaCell(profile, formula, totals);
    if (value.IsNumber()) AddFormula(formula, prefix + formula.name, value, options, outline);
  }
}

void AddEventTable(const Profile& profile, Outline& outline) {
  std::vector<Row> rows;
  for (const MetricInfo& metric : profile.metrics) {
    if (metric.IsEvent() && metric.kind != MetricKind::kCopy) rows.push_back(EventRow(metric));
  }
  if (rows.empty()) return;

  std::vector<std::string> columns = {"Hardware Event Type", kEventCountTitle, "Hardware Event Sample Count",
                                      "Events Per Sample", "Time Counted (%)"};
  outline.AddTable("Hardware Events", Table::Of(std::move(columns), std::move(rows)));
}

}  // namespace xprof
