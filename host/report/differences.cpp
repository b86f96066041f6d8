#include "host/report/differences.h"

#include <memory>

#include "host/query/comparison.h"
#include "host/report/arrange.h"
#include "host/report/columns.h"
#include "host/report/compared_columns.h"
#include "host/report/grouping.h"
#include "host/report/outline.h"
#include "host/report/source_comparison.h"
#include "host/report/titles.h"

namespace xprof {
namespace {

// A comparison as columns and rows. A tree has both the total and the self value of each metric.
class ComparisonRows {
 public:
  ComparisonRows(const Profile& first, const Profile& second, const Grouping& grouping,
                 Comparison::Shape shape, const ReportOptions& options)
      : both_(first, second, options.query, grouping, shape),
        grouping_(grouping),
        is_tree_(shape == Comparison::Shape::kTree),
        shows_percent_(options.shows_percent) {}

  // The largest change first.
  const std::vector<uint32_t>& ChildrenOf(uint32_t node) const { return both_.nodes()[node].children; }

  Table TableWithoutRows() const {
    Table table{.is_tree = is_tree_};
    if (is_tree_) {
      table.columns.push_back(StackTitle(grouping_));
    } else {
      AppendTitles(grouping_, table.columns);
    }
    table.key_count = table.columns.size();
    if (both_.has_modules()) table.columns.push_back(title::Of(DimensionId::kModule));

    for (const auto& [metric, metric_of_second] : both_.metrics()) {
      if (is_tree_) {
        AppendThreeTitles(metric->ColumnTitle() + title::kTotalSuffix, table);
        AppendThreeTitles(metric->ColumnTitle() + title::kSelfSuffix, table);
      } else {
        AppendThreeTitles(metric->ColumnTitle(), table);
      }
    }
    AppendNoiseTitle(table);
    return table;
  }

  Row RowOf(uint32_t index) const {
    const Comparison::Node& node = both_.nodes()[index];
    Row row{.cells = node.keys};
    for (size_t metric = 0; metric < both_.metrics().size(); ++metric) {
      AppendThreeCells(both_, metric, node.total[metric], shows_percent_, row);
      if (is_tree_) AppendThreeCells(both_, metric, node.self[metric], shows_percent_, row);
    }
    AppendNoiseCell(both_, node.total.front(), row);
    return row;
  }

 private:
  const Comparison both_;
  const Grouping grouping_;
  const bool is_tree_;
  const bool shows_percent_;
};

// The table owns its comparison, so that an outline can keep it.
Table FlatComparison(const Profile& first, const Profile& second, const ReportOptions& options) {
  const auto rows = std::make_shared<ComparisonRows>(first, second, FlatGrouping(options),
                                                     Comparison::Shape::kFlat, options);
  Table table = rows->TableWithoutRows();
  table.rows = [rows](const RowSink& sink) {
    for (const uint32_t node : rows->ChildrenOf(kRootNode)) {
      if (!sink(rows->RowOf(node))) return;
    }
  };
  return table;
}

// Parents before children, with the siblings arranged as the options say.
void SendComparedTree(const ComparisonRows& rows, const std::vector<std::string>& columns,
                      const ReportOptions& options, const RowSink& sink) {
  struct PendingNode {
    uint32_t node;
    size_t depth;
  };
  const auto row_of = [&](uint32_t node) { return rows.RowOf(node); };

  std::vector<PendingNode> pending = {{.node = kRootNode, .depth = 0}};
  while (!pending.empty()) {
    const auto [node, depth] = pending.back();
    pending.pop_back();
    Row row = rows.RowOf(node);
    row.depth = depth;
    if (!sink(row)) return;

    std::vector<uint32_t> children = rows.ChildrenOf(node);
    ArrangeItems(children, row_of, columns, options);
    for (auto child = children.rbegin(); child != children.rend(); ++child) {
      pending.push_back({.node = *child, .depth = depth + 1});
    }
  }
}

// The metric that sorts a comparison gets its first columns, so only -column can hide it.
ReportOptions SortedByChosenColumn(const Profile& first, const Profile& second,
                                   const ReportOptions& options) {
  if (options.columns.empty()) return options;
  ReportOptions sorted = SortedByShownMetric(first, options, MetricChoice::kAll);
  const bool is_in_both = second.FindMetricLike(first.metrics[sorted.query.metric]).has_value();
  return is_in_both ? sorted : options;
}

void AddComparedTotal(const std::string& name, const Comparison::Pair& values, Unit unit, Outline& outline) {
  const auto [first, second] = values;
  outline.AddSection(title::kDifferencePrefix + name, FirstMinusSecond(values, unit));
  outline.AddItem(title::kFirstResultPrefix + name, Cell::Amount(first, unit));
  outline.AddItem(title::kSecondResultPrefix + name, Cell::Amount(second, unit));
}

// As in the summary of one result, an event has its exact count.
uint64_t SummaryTotalOf(const MetricInfo& metric) {
  return metric.IsEvent() ? metric.counted : metric.sampled;
}

}  // namespace

void CompareHotspots(const Profile& first, const Profile& second, const ReportOptions& options, Output& out) {
  if (!options.source_function.empty()) {
    CompareSourceViews(first, second, options, out);
    return;
  }
  if (options.by_call_stack) {
    CompareTopDown(first, second, options, out);
    return;
  }
  const ReportOptions sorted = SortedByChosenColumn(first, second, options);
  ArrangeAndWrite(FlatComparison(first, second, sorted), sorted, out);
}

void CompareTopDown(const Profile& first, const Profile& second, const ReportOptions& options, Output& out) {
  const ReportOptions sorted = SortedByChosenColumn(first, second, options);
  const ComparisonRows rows(first, second, TreeGrouping(sorted), Comparison::Shape::kTree, sorted);
  Table table = rows.TableWithoutRows();
  table.rows = [&](const RowSink& sink) { SendComparedTree(rows, table.columns, sorted, sink); };
  ArrangeAndWrite(table, sorted, out);
}

void CompareSummaries(const Profile& first, const Profile& second, const ReportOptions& options,
                      Output& out) {
  Outline outline;
  AddComparedTotal(title::kElapsedTime, {first.ElapsedNs(), second.ElapsedNs()}, Unit::kNanoseconds, outline);
  for (const MetricInfo& metric : first.metrics) {
    const std::optional<MetricIndex> match = second.FindMetricLike(metric);
    const bool was_measured = (metric.had_samples || metric.IsEvent()) && !metric.NeverRan();
    if (!match || !was_measured) continue;
    const Comparison::Pair totals = {SummaryTotalOf(metric), SummaryTotalOf(second.metrics[*match])};
    AddComparedTotal(metric.ColumnTitle(), totals, metric.unit, outline);
  }

  if (!first.samples.empty()) {
    ReportOptions limited = options;
    if (limited.limit == ReportOptions::kNoLimit) limited.limit = kSummaryTableRows;
    outline.AddTable("Largest Differences", Arrange(FlatComparison(first, second, limited), limited));
  }
  outline.Write(options.style, out);
}

}  // namespace xprof
