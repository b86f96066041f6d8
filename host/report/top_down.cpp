#include "host/report/columns.h"

namespace xprof {

void WriteTopDown(const Profile& profile, const ReportOptions& options, Output& out) {
  const Dimension& dimension = FrameDimension(options, "top-down");
  const std::vector<const Dimension*> details = FunctionDetails({&dimension});
  const CallTree calls = BuildCallTree(profile, options.query, dimension);
  const MetricColumns metrics(profile, MetricColumns::Kind::kTree);
  Table table{{std::string(dimension.header) + " Stack"}, {}, true};
  for (const std::string& header : metrics.headers()) {
    table.columns.insert(table.columns.end(), {header + ":Total", header + ":Self"});
  }
  for (const Dimension* detail : details) table.columns.emplace_back(detail->header);
  const auto row_of = [&](uint32_t node, size_t depth) {
    Row row{{Cell::Text(node == 0 ? "Total" : calls.NameOf(node))}, depth};
    for (size_t column = 0; column < metrics.headers().size(); ++column) {
      row.cells.push_back(metrics.Share(column, calls.tree.Total(node), calls.tree.Total(0)));
      row.cells.push_back(metrics.Value(column, calls.tree.Self(node)));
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
