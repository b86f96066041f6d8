#include "host/report/columns.h"

#include <fmt/core.h>

#include <algorithm>

namespace xprof {

std::vector<std::string> MetricHeaders(const Profile& profile) {
  std::vector<std::string> headers;
  headers.reserve(profile.metrics.size());
  for (const MetricInfo& metric : profile.metrics) headers.push_back(metric.name);
  return headers;
}

void AppendMetrics(const Profile& profile, std::span<const uint64_t> values, Row& row) {
  for (size_t metric = 0; metric < values.size(); ++metric) {
    row.cells.push_back(Cell::Amount(values[metric], profile.metrics[metric].unit));
  }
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

const Dimension& FrameDimension(const ReportOptions& options, std::string_view report) {
  if (options.group_by.empty()) return FindDimension("function");
  if (options.group_by.size() > 1 || !options.group_by[0]->IsOfCode()) {
    throw UsageError(
        fmt::format("the {} report takes one grouping, and only one of code", report),
        "use -group-by function, module or source-line, or -report hotspots for other groupings");
  }
  return *options.group_by[0];
}

}  // namespace xprof
