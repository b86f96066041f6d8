#include "host/report/caller_graph.h"

namespace xprof {
namespace {

// Takes the nodes of a call tree with parents before children.
class CallerGraphBuilder {
 public:
  explicit CallerGraphBuilder(const CallTree& calls) : calls_(calls), metric_(calls.tree.sorting_metric()) {
    graph_.push_back({.name = "<spontaneous>", .cost = {.total = calls.tree.Total(kRootNode)[metric_]}});
  }

  void Visit(uint32_t node, size_t depth) {
    if (node == kRootNode || calls_.tree.Total(node)[metric_] == 0) return;
    while (stack_.size() >= depth) LeaveCall();

    const uint32_t caller = stack_.empty() ? kSpontaneousVertex : stack_.back().callee;
    const uint32_t callee = VertexOf(node);
    const auto [edge, is_new_edge] = graph_[caller].callees.try_emplace(callee);
    if (is_new_edge) graph_[callee].callers.push_back(caller);

    Charge(node, graph_[callee].cost);
    Charge(node, edge->second);
    stack_.push_back({.callee = callee, .edge_cost = &edge->second});
  }

  CallerGraph TakeGraph() { return std::move(graph_); }

 private:
  struct OpenCall {
    uint32_t callee;
    CallCost* edge_cost;
  };

  uint32_t VertexOf(uint32_t node) {
    const auto [entry, is_new] = vertex_of_key_.try_emplace(calls_.tree.node(node).key, graph_.size());
    if (is_new) graph_.push_back({.name = calls_.NameOf(node)});
    return entry->second;
  }

  void Charge(uint32_t node, CallCost& cost) const {
    cost.self += calls_.tree.Self(node)[metric_];
    // In a recursion, the total of the outermost call holds those of the inner ones.
    if (cost.times_on_stack == 0) cost.total += calls_.tree.Total(node)[metric_];
    ++cost.times_on_stack;
  }

  void LeaveCall() {
    const OpenCall& call = stack_.back();
    --graph_[call.callee].cost.times_on_stack;
    --call.edge_cost->times_on_stack;
    stack_.pop_back();
  }

  const CallTree& calls_;
  const size_t metric_;
  CallerGraph graph_;
  std::map<uint32_t, uint32_t> vertex_of_key_;
  std::vector<OpenCall> stack_;  // The calls that lead to the last node.
};

}  // namespace

CallerGraph BuildCallerGraph(const CallTree& calls) {
  CallerGraphBuilder builder(calls);
  calls.tree.Walk([&](uint32_t node, size_t depth) {
    builder.Visit(node, depth);
    return true;
  });
  return builder.TakeGraph();
}

}  // namespace xprof
