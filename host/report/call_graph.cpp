// gprof's layout. Whole stacks are known, so a recursive function's total is exact, and there are no cycles
// to merge.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/report/arrange.h"
#include "host/report/columns.h"

namespace xprof {
namespace {

// A sample counts once towards a total, however often the function or the call is on its stack.
struct Cost {
  uint64_t self = 0;
  uint64_t total = 0;
  uint32_t times_on_stack = 0;
};

struct Vertex {
  std::string name;
  Cost cost;
  std::map<uint32_t, Cost> callees;
  std::vector<uint32_t> callers;
  size_t index = 0;
};

// Vertex 0 calls the roots.
std::deque<Vertex> BuildGraph(const CallTree& calls) {
  std::deque<Vertex> graph = {{"<spontaneous>", {0, calls.tree.Total(0)[calls.tree.sorting_metric()]}}};
  std::map<uint32_t, uint32_t> vertex_of_key;
  std::vector<std::pair<uint32_t, Cost*>> path;
  calls.tree.Walk([&](uint32_t node, size_t depth) {
    const uint64_t total = calls.tree.Total(node)[calls.tree.sorting_metric()];
    if (node == 0 || total == 0) return true;
    for (; path.size() >= depth; path.pop_back()) {
      --graph[path.back().first].cost.times_on_stack;
      --path.back().second->times_on_stack;
    }
    const auto [entry, is_new] = vertex_of_key.try_emplace(calls.tree.node(node).key, graph.size());
    if (is_new) graph.push_back({calls.NameOf(node)});
    const uint32_t caller = path.empty() ? 0 : path.back().first;
    const auto [call, is_new_call] = graph[caller].callees.try_emplace(entry->second);
    if (is_new_call) graph[entry->second].callers.push_back(caller);
    for (Cost* cost : {&graph[entry->second].cost, &call->second}) {
      cost->self += calls.tree.Self(node)[calls.tree.sorting_metric()];
      cost->total += cost->times_on_stack++ == 0 ? total : 0;
    }
    path.emplace_back(entry->second, &call->second);
    return true;
  });
  return graph;
}

class CallGraph {
 public:
  CallGraph(const Profile& profile, const ReportOptions& options)
      : options_(options),
        metric_(profile.metrics[options.query.metric]),
        graph_(BuildGraph(BuildCallTree(profile, options.query, TreeGrouping(options)))) {
    const std::string header = HeaderOf(metric_);
    // JSON cannot have two keys of one name.
    columns_ = {"Index",          "% " + header + ":Total",
                header + ":Self", header + ":Children",
                "Name",           options.style.format == Format::kJson ? "Name Index" : "Index"};
    for (uint32_t vertex = 1; vertex < graph_.size(); ++vertex) shown_.push_back(vertex);
    std::ranges::stable_sort(shown_, std::greater(),
                             [&](uint32_t vertex) { return graph_[vertex].cost.total; });
    for (size_t rank = 0; rank < shown_.size(); ++rank) graph_[shown_[rank]].index = rank;
    ArrangeItems(
        shown_, [this](uint32_t vertex) { return RowOf(vertex, graph_[vertex].cost, true); }, columns_,
        options);
    is_shown_.resize(graph_.size());
    for (const uint32_t vertex : shown_) is_shown_[vertex] = true;
  }

  Table Entries() const {
    return {columns_, [this](const RowSink& sink) {
              for (const uint32_t vertex : shown_) {
                for (Row& row : EntryOf(vertex))
                  sink(options_.style.format == Format::kText ? AsText(std::move(row)) : row);
              }
            }};
  }

  Table Index() const {
    std::vector<Row> rows;
    rows.reserve(shown_.size());
    for (const uint32_t vertex : shown_) rows.push_back({{IndexOf(vertex), Cell::Text(graph_[vertex].name)}});
    std::ranges::stable_sort(rows, {}, [](const Row& row) { return row.cells[1].text; });
    return Table::Of({"Index", "Function"}, std::move(rows));
  }

 private:
  Cell IndexOf(uint32_t vertex) const { return Cell::Text(fmt::format("[{}]", graph_[vertex].index)); }

  Cell Amount(uint64_t value) const {
    return options_.shows_percent ? Cell::Share(value, graph_[0].cost.total)
                                  : Cell::Amount(value, metric_.unit);
  }

  Row RowOf(uint32_t vertex, const Cost& cost, bool is_own) const {
    if (vertex == 0) return {{{}, {}, {}, {}, Cell::Text("  " + graph_[0].name), {}}};
    return {
        {is_own ? IndexOf(vertex) : Cell(), is_own ? Cell::Share(cost.total, graph_[0].cost.total) : Cell(),
         Amount(cost.self), Amount(cost.total - cost.self),
         Cell::Text((is_own ? "" : "  ") + graph_[vertex].name), IndexOf(vertex)},
        0,
        cost.self};
  }

  std::vector<Row> EntryOf(uint32_t vertex) const {
    std::multimap<uint64_t, Row> callers;
    std::multimap<uint64_t, Row, std::greater<>> callees;
    for (const uint32_t caller : graph_[vertex].callers) {
      const Cost& cost = graph_[caller].callees.at(vertex);
      if (caller == 0 || is_shown_[caller]) callers.emplace(cost.total, RowOf(caller, cost, false));
    }
    for (const auto& [callee, cost] : graph_[vertex].callees) {
      if (is_shown_[callee]) callees.emplace(cost.total, RowOf(callee, cost, false));
    }
    std::vector<Row> rows;
    rows.reserve(callers.size() + callees.size() + 2);
    for (auto& entry : callers) rows.push_back(std::move(entry.second));
    rows.push_back(RowOf(vertex, graph_[vertex].cost, true));
    for (auto& entry : callees) rows.push_back(std::move(entry.second));
    rows.push_back({std::vector<Cell>(columns_.size())});
    return rows;
  }

  // Parsers want numbers on the left, with a decimal point and no unit.
  static Row AsText(Row row) {
    for (Cell& cell : row.cells) {
      if (!cell.IsNumber()) continue;
      const bool is_time = cell.kind == Cell::Kind::kNanoseconds;
      std::string text = fmt::format("{:.{}f}", cell.Number() / (is_time ? 1e9 : 1), is_time ? 6 : 2);
      while (text.ends_with('0') && !text.ends_with(".0")) text.pop_back();
      cell = Cell::Text(text);
    }
    return row;
  }

  const ReportOptions& options_;
  const MetricInfo& metric_;
  std::deque<Vertex> graph_;
  std::vector<std::string> columns_;
  std::vector<uint32_t> shown_;
  std::vector<bool> is_shown_;
};

}  // namespace

void WriteCallGraph(const Profile& profile, const ReportOptions& options, Output& out) {
  const CallGraph graph(profile, options);
  ReportOptions with_names = options;
  if (!options.columns.empty()) with_names.columns.insert(with_names.columns.end(), {"Name", "Index"});
  WriteTable(ChooseColumns(graph.Entries(), with_names), options.style, out);
  if (options.style.format != Format::kText) return;
  out.Write("\n\nIndex by function name\n\n");
  WriteTable(graph.Index(), options.style, out);
}

}  // namespace xprof
