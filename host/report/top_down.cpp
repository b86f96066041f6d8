#include "host/report/columns.h"

namespace xprof {

void WriteTopDown(const Profile& profile, const ReportOptions& options, Output& out) {
  const Dimension& dimension = FrameDimension(options, "top-down");
  const std::vector<const Dimension*> details = FunctionDetails({&dimension});
  const CallTree calls = BuildCallTree(profile, options.query, dimension);
  Table table{{std::string(dimension.header) + " Stack"}, {}, true};
  for (const std::string& header : MetricHeaders(profile)) {
    table.columns.insert(table.columns.end(), {header + ":Total", header + ":Self"});
  }
  for (const Dimension* detail : details) table.columns.emplace_back(detail->header);
  const auto row_of = [&](uint32_t node, size_t depth) {
    Row row{{Cell::Text(node == 0 ? "Total" : calls.NameOf(node))}, depth};
    for (size_t metric = 0; metric < profile.metrics.size(); ++metric) {
      row.cells.push_back(Cell::Share(calls.tree.Total(node)[metric], calls.tree.Total(0)[metric]));
      row.cells.push_back(Cell::Amount(calls.tree.Self(node)[metric], profile.metrics[metric].unit));
    }
    for (const Dimension* detail : details) {
      row.cells.push_back(node == 0 ? Cell::Text(detail == details.back() ? "0" : kUnknownName)
                                    : detail->value(calls.tree.PlaceOf(node)));
    }
    return row;
  };
  table.rows = [&](const RowSink& sink) {
    calls.tree.Walk([&](uint32_t node, size_t depth) { return sink(row_of(node, depth)); });
  };
  Present(table, options, out);
}

}  // namespace xprof
