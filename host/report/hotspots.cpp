#include <algorithm>

#include "host/report/columns.h"
#include "host/report/computing_tasks.h"

namespace xprof {
namespace {

std::vector<const Dimension*> Grouping(const ReportOptions& options) {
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

void WriteFlat(const Profile& profile, const ReportOptions& options, const MetricColumns& metrics,
               Output& out) {
  if (!options.source_function.empty()) return WriteSourceView(profile, options, out);
  const std::vector<const Dimension*> grouping = Grouping(options);
  if (std::ranges::count(grouping, "computing-task", &Dimension::name) > 0)
    return Present(ComputingTaskTable(profile, options.query, grouping), options, out);
  const std::vector<const Dimension*> details = FunctionDetails(grouping);
  const Groups groups = GroupSamples(profile, options.query, grouping);
  Table table;
  for (const Dimension* dimension : grouping) table.columns.emplace_back(dimension->header);
  for (const std::string& header : metrics.headers()) table.columns.push_back(header);
  for (const Dimension* detail : details) table.columns.emplace_back(detail->header);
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
  WriteFlat(profile, options, {profile, MetricColumns::Kind::kFlat}, out);
}

void WriteHardwareEvents(const Profile& profile, const ReportOptions& options, Output& out) {
  WriteFlat(profile, options, {profile, MetricColumns::Kind::kEvents}, out);
}

}  // namespace xprof
