// A call tree folded into a graph, with one vertex for each function and one edge for each pair of a caller
// and a callee.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "host/query/query.h"

namespace xprof {

// Of a function, or of the calls along one edge.
struct CallCost {
  uint64_t self = 0;
  uint64_t total = 0;  // A sample counts once, however often the function or the call is on its stack.
  uint32_t times_on_stack = 0;  // Used while the graph is built.
};

struct CallerGraphVertex {
  std::string name;
  CallCost cost;
  std::map<uint32_t, CallCost> callees;  // By vertex.
  std::vector<uint32_t> callers;
};

using CallerGraph = std::deque<CallerGraphVertex>;

// It stands for no function. It calls the outermost frame of each stack, and its total is the whole.
constexpr uint32_t kSpontaneousVertex = 0;

// The costs are of the metric that sorts the tree.
CallerGraph BuildCallerGraph(const CallTree& calls);

}  // namespace xprof
