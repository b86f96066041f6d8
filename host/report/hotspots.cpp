#include "host/report/hotspots.h"

#include <algorithm>

#include "host/report/arrange.h"
#include "host/report/callstacks.h"
#include "host/report/columns.h"
#include "host/report/computing_tasks.h"
#include "host/report/grouping.h"
#include "host/report/source_view.h"

namespace xprof {
namespace {

// Rows that are equal in the sorting metric are ordered by the columns that are shown, from the left.
void SortByShownColumns(Groups& groups, const MetricColumns& metrics) {
  std::vector<size_t> order = metrics.shown_metrics();
  std::erase_if(order, [&](size_t metric) { return !groups.tree.BreaksTies(metric); });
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

void WriteGroups(const Profile& profile, const Grouping& grouping, const ReportOptions& options,
                 MetricChoice choice, Output& out) {
  const MetricColumns metrics(profile, options, choice);
  const Grouping details = FunctionDetails(grouping);
  Groups groups = GroupSamples(profile, options.query, grouping);
  SortByShownColumns(groups, metrics);

  Table table{.key_count = grouping.size()};
  AppendTitles(grouping, table.columns);
  table.columns.insert(table.columns.end(), metrics.titles().begin(), metrics.titles().end());
  AppendTitles(details, table.columns);

  table.rows = [&](const RowSink& sink) {
    for (const uint32_t leaf : groups.leaves) {
      Row row{.cells = groups.ValuesOf(leaf)};
      metrics.Append(groups.tree.Self(leaf), row);
      for (const Dimension* detail : details) row.cells.push_back(detail->value(groups.tree.PlaceOf(leaf)));
      if (!sink(row)) return;
    }
  };
  ArrangeAndWrite(table, options, out);
}

void WriteFlatReport(const Profile& profile, const ReportOptions& given, MetricChoice choice, Output& out) {
  if (!given.source_function.empty()) {
    WriteSourceView(profile, given, out);
    return;
  }
  if (given.by_call_stack) {
    WriteCallStacks(profile, given, out);
    return;
  }

  const ReportOptions options = SortedByShownMetric(profile, given, choice);
  const Grouping grouping = FlatGrouping(options);
  if (HasDimension(grouping, DimensionId::kComputingTask)) {
    ArrangeAndWrite(ComputingTaskTable(profile, options.query, grouping), options, out);
  } else {
    WriteGroups(profile, grouping, options, choice, out);
  }
}

}  // namespace

void WriteHotspots(const Profile& profile, const ReportOptions& options, Output& out) {
  WriteFlatReport(profile, options, MetricChoice::kAll, out);
}

void WriteHardwareEvents(const Profile& profile, const ReportOptions& options, Output& out) {
  WriteFlatReport(profile, options, MetricChoice::kEvents, out);
}

}  // namespace xprof
