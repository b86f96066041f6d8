#include "host/report/top_hotspots.h"

#include <string>
#include <utility>
#include <vector>

#include "host/report/outline.h"
#include "host/report/titles.h"

namespace xprof {

Table TopHotspots(const Profile& profile, const ReportOptions& options) {
  const Dimension& function = GetDimension(DimensionId::kFunction);
  const Dimension& module = GetDimension(DimensionId::kModule);
  const Groups groups = GroupSamples(profile, options.query, {&function, &module});
  const MetricInfo& metric = profile.metrics[options.query.metric];
  const uint64_t whole = groups.tree.Total(kRootNode)[options.query.metric];

  std::vector<Row> rows;
  const auto add_row = [&](std::vector<Cell> cells, uint64_t weight) {
    cells.push_back(Cell::Amount(weight, metric.unit));
    cells.push_back(Cell::Share(weight, whole));
    rows.push_back({.cells = std::move(cells)});
  };

  const size_t most_rows = options.limit == ReportOptions::kNoLimit ? kSummaryTableRows : options.limit;
  uint64_t rest = whole;
  for (const uint32_t leaf : groups.leaves) {
    if (rest == 0 || rows.size() == most_rows) break;
    const uint64_t weight = groups.tree.Self(leaf)[options.query.metric];
    add_row(groups.ValuesOf(leaf), weight);
    rows.back().function = groups.tree.PlaceOf(leaf).site.function;
    rest -= weight;
  }
  if (rest > 0) add_row({Cell::Text("[Others]"), Cell::Text("N/A")}, rest);

  const std::string metric_title = metric.ColumnTitle();
  std::vector<std::string> columns = {title::Of(function), title::Of(module), metric_title,
                                      "% of " + metric_title + "(%)"};
  return Table::Of(std::move(columns), std::move(rows));
}

}  // namespace xprof
