#include "host/report/hotspots.h"

#include <algorithm>

#include "host/query/inclusive.h"
#include "host/report/arrange.h"
#include "host/report/callstacks.h"
#include "host/report/columns.h"
#include "host/report/computing_tasks.h"
#include "host/report/grouping.h"
#include "host/report/loop_columns.h"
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

// The columns that describe a row, before its metrics and after them.
struct Descriptions {
  Grouping before;
  Grouping after;
};

Descriptions DescriptionsFor(const Grouping& grouping) {
  if (!HasDimension(grouping, DimensionId::kLoop)) return {.after = FunctionDetails(grouping)};
  return {.before = LoopPlace(grouping), .after = LoopDetails(grouping)};
}

void AppendDescriptions(const Grouping& columns, const Place& place, Row& row) {
  for (const Dimension* column : columns) row.cells.push_back(column->value(place));
}

enum class Inclusive : uint8_t {
  kNone,
  kOfHotspots,
  kWithCallers,  // Code that only calls is no hotspot, so it has rows only for those who ask about the
                 // column.
};

// Scripts take every column of an event's count for another event, so only times get the column unasked.
Inclusive AddInclusiveColumn(const Profile& profile, const ReportOptions& options,
                             const MetricColumns& metrics, Table& table) {
  table.columns.push_back(metrics.InclusiveTitle());
  table.last_count = 1;
  if (AsksForLastColumn(table, table.columns.size() - 1, options)) return Inclusive::kWithCallers;
  if (options.columns.empty() && !profile.metrics[options.query.metric].IsEvent())
    return Inclusive::kOfHotspots;

  table.columns.pop_back();
  table.last_count = 0;
  return Inclusive::kNone;
}

void WriteGroups(const Profile& profile, const Grouping& grouping, const ReportOptions& options,
                 MetricChoice choice, Output& out) {
  const MetricColumns metrics(profile, options, choice);
  const Descriptions descriptions = DescriptionsFor(grouping);
  Table table{.key_count = grouping.size()};
  AppendTitles(grouping, table.columns);
  AppendTitles(descriptions.before, table.columns);
  table.columns.insert(table.columns.end(), metrics.titles().begin(), metrics.titles().end());
  AppendTitles(descriptions.after, table.columns);

  const bool can_add_callers = choice == MetricChoice::kAll && HasInclusiveWeights(profile, options.query) &&
                               std::ranges::all_of(grouping, &Dimension::IsOfCode);
  const Inclusive inclusive =
      can_add_callers ? AddInclusiveColumn(profile, options, metrics, table) : Inclusive::kNone;
  InclusiveGroups all = inclusive != Inclusive::kNone
                            ? GroupSamplesAndCallers(profile, options.query, grouping)
                            : InclusiveGroups{.groups = GroupSamples(profile, options.query, grouping)};
  Groups& groups = all.groups;
  SortByShownColumns(groups, metrics);
  if (inclusive == Inclusive::kWithCallers)
    groups.leaves.insert(groups.leaves.end(), all.callers.begin(), all.callers.end());

  table.rows = [&](const RowSink& sink) {
    for (const uint32_t leaf : groups.leaves) {
      Row row{.cells = groups.ValuesOf(leaf)};
      AppendDescriptions(descriptions.before, groups.tree.PlaceOf(leaf), row);
      metrics.Append(groups.tree.Self(leaf), row);
      AppendDescriptions(descriptions.after, groups.tree.PlaceOf(leaf), row);
      if (inclusive != Inclusive::kNone) row.cells.push_back(metrics.InclusiveValue(all.inclusive[leaf]));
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
