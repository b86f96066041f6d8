// Bottom-up: each function's own weight, then every stack that leads to it.
#include <algorithm>
#include <map>

#include "host/report/arrange.h"
#include "host/report/columns.h"

namespace xprof {
namespace {

struct Callee {
  std::vector<uint32_t> path;    // Its groups, then one of its nodes.
  std::vector<uint32_t> stacks;  // The nodes in which it has weight of its own.
  std::vector<uint64_t> self;
};

std::vector<Callee> FindCallees(const CallTree& calls) {
  std::vector<Callee> callees;
  std::map<std::pair<uint32_t, uint32_t>, size_t> by_group_and_key;
  std::vector<uint32_t> groups(calls.tree.size());
  for (uint32_t node = 1; node < calls.tree.size(); ++node) {
    groups[node] = calls.IsFrame(node) ? groups[calls.tree.node(node).parent] : node;
    const std::span<const uint64_t> self = calls.tree.Self(node);
    if (std::ranges::count(self, 0) == std::ssize(self)) continue;
    const auto [entry, is_new] =
        by_group_and_key.try_emplace({groups[node], calls.tree.node(node).key}, callees.size());
    if (is_new) callees.push_back({{node}, {}, std::vector<uint64_t>(self.size())});
    Callee& callee = callees[entry->second];
    for (uint32_t group = groups[node]; is_new && group != 0; group = calls.tree.node(group).parent)
      callee.path.insert(callee.path.begin(), group);
    callee.stacks.push_back(node);
    std::ranges::transform(callee.self, self, callee.self.begin(), std::plus());
  }
  return callees;
}

class CallStacks {
 public:
  CallStacks(const Profile& profile, const ReportOptions& options)
      : options_(options),
        grouping_(TreeGrouping(options)),
        details_(FunctionDetails(grouping_)),
        calls_(BuildCallTree(profile, options.query, grouping_)),
        metrics_(profile, options, MetricColumns::Kind::kTree),
        callees_(FindCallees(calls_)) {
    const size_t metric = options.query.metric;
    std::ranges::stable_sort(callees_, std::greater(),
                             [&](const Callee& callee) { return callee.self[metric]; });
    for (Callee& callee : callees_) {
      std::ranges::stable_sort(callee.stacks, std::greater(),
                               [&](uint32_t node) { return calls_.tree.Self(node)[metric]; });
    }
  }

  Table AsTable() const {
    Table table;
    AppendHeaders(grouping_, table);
    table.columns.push_back(options_.by_call_stack ? "Call Stack" : table.columns.back() + " Stack");
    table.key_count = table.columns.size();
    table.columns.insert(table.columns.end(), metrics_.headers().begin(), metrics_.headers().end());
    AppendHeaders(details_, table);
    std::vector<uint32_t> shown;
    while (shown.size() < callees_.size()) shown.push_back(static_cast<uint32_t>(shown.size()));
    ArrangeItems(
        shown, [this](uint32_t item) { return HeadRow(callees_[item]); }, table.columns, options_);
    table.rows = [this, shown, blank = Row{std::vector<Cell>(table.columns.size())}](const RowSink& sink) {
      for (const uint32_t item : shown) {
        sink(HeadRow(callees_[item]));
        for (const uint32_t node : callees_[item].stacks) {
          WriteCallers(node, sink);
          sink(blank);
        }
      }
    };
    return table;
  }

 private:
  Row HeadRow(const Callee& callee) const {
    Row row;
    for (const uint32_t node : callee.path)
      row.cells.push_back(calls_.IsFrame(node) ? Cell::Text(calls_.NameOf(node)) : calls_.ValueOf(node));
    row.cells.emplace_back();
    metrics_.Append(callee.self, row);
    AppendDetails(details_, calls_, callee.path.back(), row);
    return row;
  }

  void WriteCallers(uint32_t leaf, const RowSink& sink) const {
    uint32_t node = calls_.tree.node(leaf).parent;
    for (size_t count = 0; count < options_.limit && (count == 0 || calls_.IsFrame(node)); ++count) {
      Row row{std::vector<Cell>(grouping_.size())};
      row.cells.push_back(
          Cell::Text(calls_.IsFrame(node) ? calls_.NameOf(node) : "[No call stack information]"));
      if (count == 0) metrics_.Append(calls_.tree.Self(leaf), row);
      if (count != 0) row.cells.insert(row.cells.end(), metrics_.headers().size(), Cell::Count(0));
      AppendDetails(details_, calls_, node, row);
      sink(row);
      node = calls_.tree.node(node).parent;
    }
  }

  const ReportOptions& options_;
  const std::vector<const Dimension*> grouping_;
  const std::vector<const Dimension*> details_;
  const CallTree calls_;
  const MetricColumns metrics_;
  std::vector<Callee> callees_;
};

}  // namespace

void WriteCallStacks(const Profile& profile, const ReportOptions& given, Output& out) {
  const ReportOptions options = SortedByShownMetric(profile, given, MetricColumns::Kind::kTree);
  const CallStacks stacks(profile, options);
  WriteTable(ChooseColumns(stacks.AsTable(), options), options.style, out);
}

}  // namespace xprof
