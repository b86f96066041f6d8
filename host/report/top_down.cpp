#include "host/report/top_down.h"

#include <fmt/format.h>

#include "host/report/arrange.h"
#include "host/report/columns.h"
#include "host/report/grouping.h"
#include "host/report/titles.h"

namespace xprof {
namespace {

constexpr double kNegligiblePercent = 0.5;

// The nodes that the cumulative threshold keeps, with their callers.
std::vector<bool> NodesWithinThreshold(const KeyTree& tree, const ReportOptions& options) {
  std::vector<uint64_t> weights(tree.size());
  for (uint32_t node = 0; node < tree.size(); ++node) weights[node] = tree.Self(node)[options.query.metric];

  std::vector<bool> is_kept = WithinThreshold(weights, options);
  for (auto node = static_cast<uint32_t>(tree.size() - 1); node != kRootNode; --node) {
    if (is_kept[node]) is_kept[tree.node(node).parent] = true;
  }
  return is_kept;
}

bool IsNegligibleInEveryMetric(const KeyTree& tree, uint32_t node) {
  const std::span<const uint64_t> whole = tree.Total(kRootNode);
  for (size_t metric = 0; metric < whole.size(); ++metric) {
    if (Cell::Share(tree.Total(node)[metric], whole[metric]).real >= kNegligiblePercent) return false;
  }
  return true;
}

class TopDownTree {
 public:
  TopDownTree(const Profile& profile, const ReportOptions& options)
      : options_(options),
        grouping_(TreeGrouping(options)),
        details_(FunctionDetails({grouping_.back()})),
        calls_(BuildCallTree(profile, options.query, grouping_)),
        metrics_(profile, options, MetricChoice::kWithStacks),
        is_kept_(NodesWithinThreshold(calls_.tree, options)) {
    columns_.push_back(StackTitle(grouping_));
    for (const std::string& metric_title : metrics_.titles()) {
      columns_.push_back(metric_title + title::kTotalSuffix);
      columns_.push_back(metric_title + title::kSelfSuffix);
    }
    AppendTitles(details_, columns_);
  }

  // Returns how many rows that leaves out.
  size_t FoldNegligibleNodes() {
    size_t folded_count = 0;
    for (uint32_t node = kRootNode + 1; node < calls_.tree.size(); ++node) {
      if (!is_kept_[node] || !IsNegligibleInEveryMetric(calls_.tree, node)) continue;
      is_kept_[node] = false;
      ++folded_count;
    }
    return folded_count;
  }

  Table AsTable() {
    Table table{.columns = columns_, .is_tree = true};
    table.rows = [this](const RowSink& sink) {
      const auto visit = [&](uint32_t node, size_t depth) { return sink(RowOf(node, depth)); };
      calls_.tree.Walk(visit, [this](std::vector<uint32_t>& children) { ArrangeSiblings(children); });
    };
    return table;
  }

 private:
  void ArrangeSiblings(std::vector<uint32_t>& nodes) {
    std::erase_if(nodes, [this](uint32_t node) { return !is_kept_[node]; });
    if (nodes.size() < 2) return;
    const auto row_of = [this](uint32_t node) { return RowOf(node, /*depth=*/0); };
    SortItems(nodes, row_of, columns_, options_);
  }

  // Valid until the next call.
  const Row& RowOf(uint32_t node, size_t depth) {
    Row& row = RowWithNamesOf(node);
    row.depth = depth;
    for (size_t column = 0; column < metrics_.titles().size(); ++column) {
      const size_t total_cell = 1 + 2 * column;
      row.cells[total_cell] = metrics_.Share(column, calls_.tree.Total(node), calls_.tree.Total(kRootNode));
      row.cells[total_cell + 1] = metrics_.Value(column, calls_.tree.Self(node));
    }
    return row;
  }

  // A tree has far more nodes than names, so each name has one row, in which only the numbers change.
  Row& RowWithNamesOf(uint32_t node) {
    const size_t slot = node == kRootNode ? 0 : calls_.tree.node(node).key + 1;
    if (slot >= rows_.size()) rows_.resize(slot + 1);

    Row& row = rows_[slot];
    if (row.cells.empty()) {
      row.cells.resize(1 + 2 * metrics_.titles().size());
      row.cells[0] = Cell::Text(calls_.NameOf(node));
      AppendDetails(details_, calls_, node, row);
    }
    return row;
  }

  const ReportOptions& options_;
  const Grouping grouping_;
  const Grouping details_;
  const CallTree calls_;
  const MetricColumns metrics_;
  std::vector<bool> is_kept_;  // By node.
  std::vector<std::string> columns_;
  std::vector<Row> rows_;  // The root's, and then one for each key.
};

}  // namespace

void WriteTopDown(const Profile& profile, const ReportOptions& options, Output& out) {
  const ReportOptions sorted = SortedByShownMetric(profile, options, MetricChoice::kWithStacks);
  TopDownTree tree(profile, sorted);

  const Style& style = options.style;
  const bool fits_terminal =
      out.IsTerminal() && style.format == Format::kText && style.width != kUnlimitedWidth;
  const size_t folded_count = fits_terminal ? tree.FoldNegligibleNodes() : 0;

  ArrangeAndWrite(tree.AsTable(), sorted, out);
  if (folded_count == 0) return;
  out.Write(fmt::format("({} rows under {} % folded; a file or pipe gets all)\n", folded_count,
                        kNegligiblePercent));
}

}  // namespace xprof
