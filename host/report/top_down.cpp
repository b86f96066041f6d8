#include <fmt/format.h>

#include "host/report/arrange.h"
#include "host/report/columns.h"

namespace xprof {
namespace {

constexpr double kNegligiblePercent = 0.5;

// The nodes that the cumulative threshold keeps, with their callers.
std::vector<bool> KeptNodes(const KeyTree& tree, const ReportOptions& options) {
  std::vector<uint64_t> weights(tree.size());
  for (uint32_t node = 0; node < tree.size(); ++node) weights[node] = tree.Self(node)[options.query.metric];
  std::vector<bool> is_kept = WithinThreshold(weights, options);
  for (auto node = static_cast<uint32_t>(tree.size() - 1); node > 0; --node) {
    if (is_kept[node]) is_kept[tree.node(node).parent] = true;
  }
  return is_kept;
}

// Returns how many nodes it has folded.
size_t FoldNegligible(const KeyTree& tree, std::vector<bool>& is_kept) {
  size_t folded = 0;
  for (uint32_t node = 1; node < tree.size(); ++node) {
    bool matters = false;
    for (size_t metric = 0; metric < tree.Total(0).size(); ++metric) {
      matters |= Cell::Share(tree.Total(node)[metric], tree.Total(0)[metric]).real >= kNegligiblePercent;
    }
    folded += is_kept[node] && !matters ? 1 : 0;
    is_kept[node] = is_kept[node] && matters;
  }
  return folded;
}

}  // namespace

void WriteTopDown(const Profile& profile, const ReportOptions& given, Output& out) {
  const ReportOptions options = SortedByShownMetric(profile, given, MetricColumns::Kind::kTree);
  const std::vector<const Dimension*> grouping = TreeGrouping(options);
  const std::vector<const Dimension*> details = FunctionDetails({grouping.back()});
  const CallTree calls = BuildCallTree(profile, options.query, grouping);
  const MetricColumns metrics(profile, options, MetricColumns::Kind::kTree);
  Table table{{std::string(grouping.back()->header) + " Stack"}, {}, true};
  for (const std::string& header : metrics.headers())
    table.columns.insert(table.columns.end(), {header + ":Total", header + ":Self"});
  AppendHeaders(details, table);

  // A tree has far more nodes than names, so each name has one row, in which only the numbers change.
  std::vector<Row> rows;
  const auto row_of = [&](uint32_t node, size_t depth = 0) -> const Row& {
    const size_t slot = node == 0 ? 0 : calls.tree.node(node).key + 1;
    if (slot >= rows.size()) rows.resize(slot + 1);
    Row& row = rows[slot];
    if (row.cells.empty()) {
      row.cells.resize(1 + 2 * metrics.headers().size(), Cell());
      row.cells[0] = Cell::Text(calls.NameOf(node));
      AppendDetails(details, calls, node, row);
    }
    row.depth = depth;
    for (size_t column = 0; column < metrics.headers().size(); ++column) {
      row.cells[2 * column + 1] = metrics.Share(column, calls.tree.Total(node), calls.tree.Total(0));
      row.cells[2 * column + 2] = metrics.Value(column, calls.tree.Self(node));
    }
    return row;
  };
  std::vector<bool> is_kept = KeptNodes(calls.tree, options);
  const bool folds = out.IsTerminal() && options.style.format == Format::kText && options.style.width != 0;
  const size_t folded = folds ? FoldNegligible(calls.tree, is_kept) : 0;
  const auto arrange = [&](std::vector<uint32_t>& children) {
    std::erase_if(children, [&](uint32_t child) { return !is_kept[child]; });
    if (children.size() > 1) SortItems(children, row_of, table.columns, options);
  };
  table.rows = [&](const RowSink& sink) {
    calls.tree.Walk([&](uint32_t node, size_t depth) { return sink(row_of(node, depth)); }, arrange);
  };
  Present(table, options, out);
  if (folded > 0)
    out.Write(
        fmt::format("({} rows under {} % folded; a file or pipe gets all)\n", folded, kNegligiblePercent));
}

}  // namespace xprof
