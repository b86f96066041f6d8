#include <algorithm>

#include "host/report/arrange.h"
#include "host/report/columns.h"
#include "host/report/computing_tasks.h"

namespace xprof {
namespace {

// Rows that are equal in the sorting metric are ordered by the columns that are shown, from the left.
void SortByShownColumns(Groups& groups, const MetricColumns& metrics) {
  std::vector<size_t> order = metrics.shown_metrics();
  order.insert(order.begin(), groups.tree.sorting_metric());
  std::ranges::stable_sort(groups.leaves, [&](uint32_t first, uint32_t second) {
    for (const size_t metric : order) {
      const uint64_t first_value = groups.tree.Self(first)[metric];
      const uint64_t second_value = groups.tree.Self(second)[metric];
      if (first_value != second_value) return first_value > second_value;
    }
    return false;
  });
}

void WriteFlat(const Profile& profile, const ReportOptions& given, MetricColumns::Kind kind, Output& out) {
  if (!given.source_function.empty()) return WriteSourceView(profile, given, out);
  if (given.by_call_stack) return WriteCallStacks(profile, given, out);
  const ReportOptions options = SortedByShownMetric(profile, given, kind);
  const MetricColumns metrics(profile, options, kind);
  const std::vector<const Dimension*> grouping = FlatGrouping(options);
  if (std::ranges::count(grouping, "computing-task", &Dimension::name) > 0)
    return Present(ComputingTaskTable(profile, options.query, grouping), options, out);
  const std::vector<const Dimension*> details = FunctionDetails(grouping);
  Groups groups = GroupSamples(profile, options.query, grouping);
  SortByShownColumns(groups, metrics);
  Table table;
  table.key_count = grouping.size();
  AppendHeaders(grouping, table);
  for (const std::string& header : metrics.headers()) table.columns.push_back(header);
  AppendHeaders(details, table);
  table.rows = [&](const RowSink& sink) {
    for (const uint32_t leaf : groups.leaves) {
      Row row{groups.ValuesOf(leaf)};
      metrics.Append(groups.tree.Self(leaf), row);
      for (const Dimension* detail : details) row.cells.push_back(detail->value(groups.tree.PlaceOf(leaf)));
      if (!sink(row)) return;
    }
  };
  Present(table, options, out);
}

}  // namespace

void WriteHotspots(const Profile& profile, const ReportOptions& options, Output& out) {
  WriteFlat(profile, options, MetricColumns::Kind::kFlat, out);
}

void WriteHardwareEvents(const Profile& profile, const ReportOptions& options, Output& out) {
  WriteFlat(profile, options, MetricColumns::Kind::kEvents, out);
}

}  // namespace xprof
