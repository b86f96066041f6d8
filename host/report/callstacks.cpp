#include "host/report/callstacks.h"

#include <algorithm>
#include <map>

#include "host/report/arrange.h"
#include "host/report/columns.h"
#include "host/report/grouping.h"
#include "host/report/writers.h"

namespace xprof {
namespace {

// A function that has weight of its own, within one group of the levels above the stacks.
struct Callee {
  std::vector<uint32_t> groups;  // The nodes of those levels, outermost first.
  uint32_t first_node = 0;       // Any of its nodes gives its name and details.
  std::vector<uint32_t> nodes;   // One for each stack that leads to it.
  std::vector<uint64_t> self;    // By metric.
};

std::vector<uint32_t> PathFromRoot(const KeyTree& tree, uint32_t last) {
  std::vector<uint32_t> path;
  for (uint32_t node = last; node != kRootNode; node = tree.node(node).parent) path.push_back(node);
  std::ranges::reverse(path);
  return path;
}

std::vector<Callee> FindCallees(const CallTree& calls) {
  const KeyTree& tree = calls.tree;
  std::vector<Callee> callees;
  std::map<std::pair<uint32_t, uint32_t>, size_t> callee_of_group_and_key;
  std::vector<uint32_t> group_of_node(tree.size(), kRootNode);  // The nearest node above that is no frame.

  for (uint32_t node = kRootNode + 1; node < tree.size(); ++node) {
    const uint32_t group = calls.IsFrame(node) ? group_of_node[tree.node(node).parent] : node;
    group_of_node[node] = group;
    const std::span<const uint64_t> self = tree.Self(node);
    if (std::ranges::all_of(self, [](uint64_t weight) { return weight == 0; })) continue;

    const auto [entry, is_new] =
        callee_of_group_and_key.try_emplace({group, tree.node(node).key}, callees.size());
    if (is_new) {
      callees.push_back({.groups = PathFromRoot(tree, group),
                         .first_node = node,
                         .self = std::vector<uint64_t>(self.size())});
    }
    Callee& callee = callees[entry->second];
    callee.nodes.push_back(node);
    for (size_t metric = 0; metric < self.size(); ++metric) callee.self[metric] += self[metric];
  }
  return callees;
}

// Each callee has a row with its weight. Each of its stacks follows, with a row for each caller and then a
// blank row. The first caller's row has the weight of that stack.
class CallStackList {
 public:
  CallStackList(const Profile& profile, const ReportOptions& options)
      : options_(options),
        grouping_(TreeGrouping(options)),
        details_(FunctionDetails(grouping_)),
        calls_(BuildCallTree(profile, options.query, grouping_)),
        metrics_(profile, options, MetricChoice::kWithStacks),
        callees_(FindCallees(calls_)) {
    const size_t metric = options.query.metric;
    const auto weight_of_callee = [&](const Callee& callee) { return callee.self[metric]; };
    const auto weight_of_node = [&](uint32_t node) { return calls_.tree.Self(node)[metric]; };
    std::ranges::stable_sort(callees_, std::greater(), weight_of_callee);
    for (Callee& callee : callees_) std::ranges::stable_sort(callee.nodes, std::greater(), weight_of_node);
  }

  Table AsTable() const {
    Table table;
    AppendTitles(grouping_, table.columns);
    table.columns.push_back(options_.by_call_stack ? "Call Stack" : StackTitle(grouping_));
    table.key_count = table.columns.size();
    table.columns.insert(table.columns.end(), metrics_.titles().begin(), metrics_.titles().end());
    AppendTitles(details_, table.columns);

    std::vector<uint32_t> shown = AllItems(callees_.size());
    const auto row_of = [this](uint32_t item) { return CalleeRow(callees_[item]); };
    ArrangeItems(shown, row_of, table.columns, options_);

    const Row blank_row{.cells = std::vector<Cell>(table.columns.size())};
    table.rows = [this, shown, blank_row](const RowSink& sink) {
      for (const uint32_t item : shown) {
        if (!sink(CalleeRow(callees_[item]))) return;
        for (const uint32_t node : callees_[item].nodes) {
          SendCallers(node, sink);
          if (!sink(blank_row)) return;
        }
      }
    };
    return table;
  }

 private:
  Row CalleeRow(const Callee& callee) const {
    Row row;
    for (const uint32_t group : callee.groups) row.cells.push_back(calls_.ValueOf(group));
    row.cells.push_back(Cell::Text(calls_.NameOf(callee.first_node)));
    row.cells.emplace_back();  // The column of the callers.
    metrics_.Append(callee.self, row);
    AppendDetails(details_, calls_, callee.first_node, row);
    return row;
  }

  // Up to the column of the callers.
  Row StartOfCallerRow(uint32_t caller) const {
    Row row{.cells = std::vector<Cell>(grouping_.size())};
    const bool is_known = calls_.IsFrame(caller);
    row.cells.push_back(Cell::Text(is_known ? calls_.NameOf(caller) : "[No call stack information]"));
    return row;
  }

  void SendCallers(uint32_t callee_node, const RowSink& sink) const {
    uint32_t caller = calls_.tree.node(callee_node).parent;
    Row row = StartOfCallerRow(caller);
    metrics_.Append(calls_.tree.Self(callee_node), row);
    AppendDetails(details_, calls_, caller, row);
    sink(row);

    for (size_t count = 1; count < options_.limit; ++count) {
      caller = calls_.tree.node(caller).parent;
      if (!calls_.IsFrame(caller)) return;
      row = StartOfCallerRow(caller);
      row.cells.insert(row.cells.end(), metrics_.titles().size(), Cell::Count(0));
      AppendDetails(details_, calls_, caller, row);
      sink(row);
    }
  }

  const ReportOptions& options_;
  const Grouping grouping_;
  const Grouping details_;
  const CallTree calls_;
  const MetricColumns metrics_;
  std::vector<Callee> callees_;  // The heaviest first, like the nodes of each.
};

}  // namespace

void WriteCallStacks(const Profile& profile, const ReportOptions& options, Output& out) {
  const ReportOptions sorted = SortedByShownMetric(profile, options, MetricChoice::kWithStacks);
  const CallStackList list(profile, sorted);
  WriteTable(ChooseColumns(list.AsTable(), sorted), sorted.style, out);
}

}  // namespace xprof
