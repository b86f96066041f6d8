// The reports of two results. As in VTune, a difference is the first minus the second.
#include "host/report/differences.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/query/comparison.h"
#include "host/report/arrange.h"
#include "host/report/columns.h"
#include "host/report/outline.h"
#include "target/base/text.h"

namespace xprof {
namespace {

void AppendTriple(const std::string& header, Table& table) {
  table.columns.insert(table.columns.end(),
                       {"Result 1:" + header, "Result 2:" + header, "Difference:" + header});
}

void AppendTriple(const Comparison& both, size_t metric, const Comparison::Pair& values,
                  const ReportOptions& options, Row& row) {
  if (options.shows_percent) {
    const Cell first = Cell::Share(values[0], both.nodes()[0].total[metric][0]);
    const Cell second = Cell::Share(values[1], both.nodes()[0].total[metric][1]);
    return void(row.cells.insert(row.cells.end(),
                                 {first, second, {Cell::Kind::kPercent, 0, first.real - second.real}}));
  }
  const Unit unit = both.metrics()[metric][0]->unit;
  row.cells.insert(row.cells.end(), {Cell::Amount(values[0], unit), Cell::Amount(values[1], unit),
                                     Cell::Change(-Comparison::Growth(values), unit)});
}

Table Frame(const Comparison& both, const std::vector<std::string>& keys, Comparison::Shape shape) {
  Table table{keys, {}, shape == Comparison::Shape::kTree, keys.size()};
  if (both.has_modules()) table.columns.emplace_back("Module");
  for (const auto& metric : both.metrics()) {
    AppendTriple(HeaderOf(*metric[0]) + (shape == Comparison::Shape::kTree ? ":Total" : ""), table);
    if (shape == Comparison::Shape::kTree) AppendTriple(HeaderOf(*metric[0]) + ":Self", table);
  }
  table.columns.emplace_back("Beyond Noise");
  return table;
}

Row RowFor(const Comparison& both, uint32_t index, Comparison::Shape shape, const ReportOptions& options) {
  const Comparison::Node& node = both.nodes()[index];
  Row row{node.keys, 0, static_cast<uint64_t>(std::abs(Comparison::Growth(node.total[0])))};
  for (size_t metric = 0; metric < both.metrics().size(); ++metric) {
    AppendTriple(both, metric, node.total[metric], options, row);
    if (shape == Comparison::Shape::kTree) AppendTriple(both, metric, node.self[metric], options, row);
  }
  row.cells.push_back(Cell::Text(both.IsBeyondNoise(node.total[0]) ? "yes" : "no"));
  return row;
}

Table FlatTable(const Profile& first, const Profile& second, const ReportOptions& options) {
  const std::vector<const Dimension*> grouping = FlatGrouping(options);
  const auto both =
      std::make_shared<Comparison>(first, second, options.query, grouping, Comparison::Shape::kFlat);
  Table keys;
  AppendHeaders(grouping, keys);
  Table table = Frame(*both, keys.columns, Comparison::Shape::kFlat);
  table.rows = [both, &options](const RowSink& sink) {
    for (const uint32_t node : both->nodes()[0].children) {
      if (!sink(RowFor(*both, node, Comparison::Shape::kFlat, options))) return;
    }
  };
  return table;
}

// The metric that sorts a comparison gets its first columns, which only -column can hide.
ReportOptions SortedByChosenColumn(const Profile& first, const Profile& second, const ReportOptions& given) {
  if (given.columns.empty()) return given;
  ReportOptions options = SortedByShownMetric(first, given, MetricColumns::Kind::kFlat);
  const bool is_in_both = second.FindMetric(first.metrics[options.query.metric].name) != Profile::kNoMetric;
  return is_in_both ? options : given;
}

}  // namespace

void CompareHotspots(const Profile& first, const Profile& second, const ReportOptions& given, Output& out) {
  if (given.by_call_stack) return CompareTopDown(first, second, given, out);
  const ReportOptions options = SortedByChosenColumn(first, second, given);
  Present(FlatTable(first, second, options), options, out);
}

void CompareTopDown(const Profile& first, const Profile& second, const ReportOptions& given, Output& out) {
  const ReportOptions options = SortedByChosenColumn(first, second, given);
  const std::vector<const Dimension*> grouping = TreeGrouping(options);
  const Comparison both(first, second, options.query, grouping, Comparison::Shape::kTree);
  Table table = Frame(both, {std::string(grouping.back()->header) + " Stack"}, Comparison::Shape::kTree);
  const auto row_of = [&](uint32_t node) { return RowFor(both, node, Comparison::Shape::kTree, options); };
  table.rows = [&](const RowSink& sink) {
    for (std::vector<std::pair<uint32_t, size_t>> pending = {{0, 0}}; !pending.empty();) {
      const auto [node, depth] = pending.back();
      pending.pop_back();
      Row row = row_of(node);
      row.depth = depth;
      if (!sink(row)) return;
      std::vector<uint32_t> children = both.nodes()[node].children;
      ArrangeItems(children, row_of, table.columns, options);
      for (auto child = children.rbegin(); child != children.rend(); ++child)
        pending.emplace_back(*child, depth + 1);
    }
  };
  Present(table, options, out);
}

void CompareSummaries(const Profile& first, const Profile& second, const ReportOptions& options,
                      Output& out) {
  constexpr size_t kDefaultRows = 5;
  Outline outline;
  const auto add = [&](const std::string& name, const Comparison::Pair& values, Unit unit) {
    outline.Add(0, "Difference:" + name, Cell::Change(-Comparison::Growth(values), unit));
    outline.Add(1, "Result 1:" + name, Cell::Amount(values[0], unit));
    outline.Add(1, "Result 2:" + name, Cell::Amount(values[1], unit));
  };
  add("Elapsed Time", {first.ElapsedNs(), second.ElapsedNs()}, Unit::kNanoseconds);
  for (const MetricInfo& metric : first.metrics) {
    const size_t match = second.FindMetric(metric.name);
    if (match == Profile::kNoMetric || !(metric.had_samples || metric.is_event) || metric.NeverRan())
      continue;
    const auto total = [](const MetricInfo& own) { return own.is_event ? own.counted : own.sampled; };
    add(HeaderOf(metric), {total(metric), total(second.metrics[match])}, metric.unit);
  }
  ReportOptions top = options;
  top.limit = options.limit == SIZE_MAX ? kDefaultRows : options.limit;
  if (!first.samples.empty())
    outline.AddTable("Largest Differences", Arrange(FlatTable(first, second, top), top));
  outline.Write(options.style, out);
}

std::vector<std::string> FindRegressions(const Profile& baseline, const Profile& current,
                                         const ReportOptions& options, double percent) {
  const Comparison both(baseline, current, options.query, FlatGrouping(options), Comparison::Shape::kFlat);
  const MetricInfo& metric = *both.metrics()[0][0];
  const auto whole = static_cast<double>(both.nodes()[0].total[0][0]);
  if (whole == 0) throw Error("the baseline has no " + metric.name, "choose another -metric or -filter");
  std::vector<std::string> regressions;
  std::vector<uint32_t> nodes = both.nodes()[0].children;
  nodes.insert(nodes.begin(), 0);
  for (const uint32_t node : nodes) {
    const Comparison::Pair& values = both.nodes()[node].total[0];
    const double growth = 100 * Comparison::Growth(values) / whole;
    if (growth <= percent || !both.IsBeyondNoise(values)) continue;
    std::vector<std::string> names;
    for (const Cell& key : both.nodes()[node].keys) names.push_back(TextOf(key));
    regressions.push_back(fmt::format("{} of {} grew from {} to {}, by {:.1f} % of the baseline's total",
                                      metric.name, node == 0 ? "the whole" : Join(names, " in "),
                                      TextOf(Cell::Amount(values[0], metric.unit)),
                                      TextOf(Cell::Amount(values[1], metric.unit)), growth));
  }
  return regressions;
}

}  // namespace xprof
