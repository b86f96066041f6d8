#include "host/report/call_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/report/arrange.h"
#include "host/report/caller_graph.h"
#include "host/report/cell_text.h"
#include "host/report/grouping.h"
#include "host/report/titles.h"
#include "host/report/writers.h"

namespace xprof {
namespace {

constexpr const char* kIndexTitle = "Index";

// Parsers of gprof's text want numbers on the left, with a decimal point and no unit.
std::string GprofNumber(const Cell& cell) {
  const bool is_time = cell.kind == Cell::Kind::kNanoseconds;
  std::string text =
      is_time ? fmt::format("{:.6f}", InSeconds(cell.count)) : fmt::format("{:.2f}", cell.Number());
  while (text.ends_with('0') && !text.ends_with(".0")) text.pop_back();
  return text;
}

void SpellNumbersAsGprof(Row& row) {
  for (Cell& cell : row.cells) {
    if (cell.IsNumber()) cell = Cell::Text(GprofNumber(cell));
  }
}

// An entry is a function's callers, the function itself, its callees, and a blank row. Entries refer to each
// other by an index, which is their rank by total.
class GprofTables {
 public:
  GprofTables(const Profile& profile, const ReportOptions& options)
      : options_(options),
        metric_(profile.metrics[options.query.metric]),
        graph_(BuildCallerGraph(BuildCallTree(profile, options.query, TreeGrouping(options)))),
        columns_(EntryColumns()),
        index_of_vertex_(graph_.size()),
        is_shown_(graph_.size()) {
    shown_ = AllItems(graph_.size());
    std::erase(shown_, kSpontaneousVertex);
    const auto total_of = [this](uint32_t vertex) { return graph_[vertex].cost.total; };
    std::ranges::stable_sort(shown_, std::greater(), total_of);
    for (size_t rank = 0; rank < shown_.size(); ++rank) index_of_vertex_[shown_[rank]] = rank;

    const auto row_of = [this](uint32_t vertex) { return OwnRow(vertex); };
    ArrangeItems(shown_, row_of, columns_, options);
    for (const uint32_t vertex : shown_) is_shown_[vertex] = true;
  }

  Table Entries() const {
    Table table{.columns = columns_};
    table.rows = [this](const RowSink& sink) {
      for (const uint32_t vertex : shown_) {
        for (Row& row : EntryOf(vertex)) {
          if (options_.style.format == Format::kText) SpellNumbersAsGprof(row);
          if (!sink(row)) return;
        }
      }
    };
    return table;
  }

  Table IndexByName() const {
    std::vector<uint32_t> by_name = shown_;
    const auto name_of = [this](uint32_t vertex) -> const std::string& { return graph_[vertex].name; };
    std::ranges::stable_sort(by_name, std::less(), name_of);

    std::vector<Row> rows;
    rows.reserve(by_name.size());
    for (const uint32_t vertex : by_name) {
      rows.push_back({.cells = {IndexCell(vertex), Cell::Text(name_of(vertex))}});
    }
    return Table::Of({kIndexTitle, title::Of(DimensionId::kFunction)}, std::move(rows));
  }

 private:
  std::vector<std::string> EntryColumns() const {
    const std::string metric_title = metric_.ColumnTitle();
    // The index stands in two columns, and JSON cannot have two keys of one name.
    const char* last_title = options_.style.format == Format::kJson ? "Name Index" : kIndexTitle;
    return {kIndexTitle,
            "% " + metric_title + title::kTotalSuffix,
            metric_title + title::kSelfSuffix,
            metric_title + ":Children",
            title::kName,
            last_title};
  }

  uint64_t Whole() const { return graph_[kSpontaneousVertex].cost.total; }

  Cell IndexCell(uint32_t vertex) const { return Cell::Text(fmt::format("[{}]", index_of_vertex_[vertex])); }

  Cell AmountCell(uint64_t value) const {
    return options_.shows_percent ? Cell::Share(value, Whole()) : Cell::Amount(value, metric_.unit);
  }

  Row OwnRow(uint32_t vertex) const {
    const CallCost& cost = graph_[vertex].cost;
    return {.cells = {IndexCell(vertex), Cell::Share(cost.total, Whole()), AmountCell(cost.self),
                      AmountCell(cost.total - cost.self), Cell::Text(graph_[vertex].name), IndexCell(vertex)},
            .weight = cost.self};
  }

  // The row of a caller or a callee, with the cost of the calls between it and the entry's function.
  Row NeighborRow(uint32_t vertex, const CallCost& cost) const {
    const Cell none;
    const Cell name = Cell::Text("  " + graph_[vertex].name);
    if (vertex == kSpontaneousVertex) return {.cells = {none, none, none, none, name, none}};
    return {.cells = {none, none, AmountCell(cost.self), AmountCell(cost.total - cost.self), name,
                      IndexCell(vertex)}};
  }

  // The heaviest caller and the heaviest callee stand next to the function.
  std::vector<Row> EntryOf(uint32_t vertex) const {
    std::multimap<uint64_t, Row, std::less<>> callers;
    for (const uint32_t caller : graph_[vertex].callers) {
      if (caller != kSpontaneousVertex && !is_shown_[caller]) continue;
      const CallCost& cost = graph_[caller].callees.at(vertex);
      callers.emplace(cost.total, NeighborRow(caller, cost));
    }
    std::multimap<uint64_t, Row, std::greater<>> callees;
    for (const auto& [callee, cost] : graph_[vertex].callees) {
      if (is_shown_[callee]) callees.emplace(cost.total, NeighborRow(callee, cost));
    }

    std::vector<Row> rows;
    rows.reserve(callers.size() + callees.size() + 2);
    for (auto& [total, row] : callers) rows.push_back(std::move(row));
    rows.push_back(OwnRow(vertex));
    for (auto& [total, row] : callees) rows.push_back(std::move(row));
    rows.push_back({.cells = std::vector<Cell>(columns_.size())});
    return rows;
  }

  const ReportOptions& options_;
  const MetricInfo& metric_;
  const CallerGraph graph_;
  const std::vector<std::string> columns_;
  std::vector<size_t> index_of_vertex_;
  std::vector<bool> is_shown_;   // By vertex.
  std::vector<uint32_t> shown_;  // The vertexes that have an entry, in its order.
};

}  // namespace

void WriteCallGraph(const Profile& profile, const ReportOptions& options, Output& out) {
  const GprofTables tables(profile, options);

  // An entry cannot be read without its names, so -column never hides them.
  ReportOptions with_names = options;
  if (!options.columns.empty()) {
    with_names.columns.emplace_back(title::kName);
    with_names.columns.emplace_back(kIndexTitle);
  }
  WriteTable(ChooseColumns(tables.Entries(), with_names), options.style, out);

  if (options.style.format != Format::kText) return;
  out.Write("\n\nIndex by function name\n\n");
  WriteTable(tables.IndexByName(), options.style, out);
}

}  // namespace xprof
