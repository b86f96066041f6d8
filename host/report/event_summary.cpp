#include "host/report/event_summary.h"

#include <fmt/format.h>

#include "host/query/derived.h"

namespace xprof {

void AddDerivedMetrics(const Profile& profile, bool with_advice, Outline& outline) {
  const std::vector<uint64_t> totals = CountedTotals(profile);
  const auto add = [&](const std::string& name, const Cell& value) {
    outline.Add(1, name, value.IsNumber() ? value : Cell::Text("unavailable"));
  };
  for (size_t metric = 0; metric < totals.size(); ++metric) {
    const MetricInfo& info = profile.metrics[metric];
    if (!info.title.empty() && info.kind != MetricKind::kCopy)
      add(info.title, MetricCell(profile, metric, totals));
  }
  for (const FormulaRecord& formula : profile.formulas) {
    const Cell value = FormulaCell(profile, formula, totals);
    add(formula.name, value);
    if (with_advice && IsBeyondLimit(formula, value))
      outline.AddAdvice("Advice", fmt::format("{} is {}. {}", formula.name, formula.limit, formula.advice));
  }
}

void AddEventTable(const Profile& profile, Outline& outline) {
  const std::vector<uint64_t> totals = CountedTotals(profile);
  std::vector<Row> rows;
  for (size_t metric = 0; metric < totals.size(); ++metric) {
    const MetricInfo& info = profile.metrics[metric];
    if (!info.is_event || info.kind == MetricKind::kCopy) continue;
    const bool is_sampled = info.period != 0;
    rows.push_back(
        {{Cell::Text(info.name), info.NeverRan() ? Cell::Text("unavailable") : Cell::Count(info.counted),
          is_sampled ? Cell::Count(info.sample_count) : Cell(),
          is_sampled ? Cell::Count(info.period) : Cell(),
          info.enabled_ns != 0 ? Cell::Share(info.running_ns, info.enabled_ns) : Cell()}});
  }
  if (rows.empty()) return;
  outline.AddTable("Hardware Events",
                   Table::Of({"Hardware Event Type", "Hardware Event Count", "Hardware Event Sample Count",
                              "Events Per Sample", "Time Counted (%)"},
                             std::move(rows)));
}

}  // namespace xprof
