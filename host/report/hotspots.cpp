#include <algorithm>

#include "host/report/arrange.h"
#include "host/report/columns.h"
#include "host/report/computing_tasks.h"

namespace xprof {
namespace {

void WriteFlat(const Profile& profile, const ReportOptions& options, const MetricColumns& metrics,
               Output& out) {
  if (!options.source_function.empty()) return WriteSourceView(profile, options, out);
  if (options.by_call_stack) return WriteCallStacks(profile, options, out);
  const std::vector<const Dimension*> grouping = FlatGrouping(options);
  if (std::ranges::count(grouping, "computing-task", &Dimension::name) > 0)
    return Present(ComputingTaskTable(profile, options.query, grouping), options, out);
  const std::vector<const Dimension*> details = FunctionDetails(grouping);
  const Groups groups = GroupSamples(profile, options.query, grouping);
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
  WriteFlat(profile, options, {profile, options, MetricColumns::Kind::kFlat}, out);
}

void WriteHardwareEvents(const Profile& profile, const ReportOptions& options, Output& out) {
  WriteFlat(profile, options, {profile, options, MetricColumns::Kind::kEvents}, out);
}

}  // namespace xprof
