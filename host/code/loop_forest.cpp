#include "host/code/loop_forest.h"

#include <algorithm>
#include <utility>

namespace xprof {

// One depth-first search, after Wei, Mao, Zou and Chen, "A New Algorithm for Identifying Loops in
// Decompilation" (2007). Unlike dominators, it also finds loops that have several entries.
class LoopForest::Search {
 public:
  Search(const FunctionFlow& flow, LoopForest& loops)
      : flow_(flow),
        is_header_(loops.is_header_),
        around_(loops.around_),
        is_seen_(flow.instructions().size()),
        place_on_path_(flow.instructions().size(), kOffPath) {}

  void From(uint32_t root) {
    if (is_seen_[root]) return;
    Enter(root);
    while (!path_.empty()) {
      const auto [instruction, edge] = path_.back();
      const std::span<const uint32_t> successors = flow_.SuccessorsOf(instruction);
      if (edge == successors.size()) {
        Leave(instruction);
      } else {
        ++path_.back().next_edge;
        Follow(instruction, successors[edge]);
      }
    }
  }

 private:
  static constexpr uint32_t kOffPath = 0;
  struct Step {
    uint32_t instruction;
    uint32_t next_edge;
  };

  void Enter(uint32_t instruction) {
    is_seen_[instruction] = true;
    path_.push_back({.instruction = instruction, .next_edge = 0});
    place_on_path_[instruction] = static_cast<uint32_t>(path_.size());
  }

  void Leave(uint32_t instruction) {
    path_.pop_back();
    place_on_path_[instruction] = kOffPath;
    if (!path_.empty()) PutIntoLoop(path_.back().instruction, around_[instruction]);
  }

  void Follow(uint32_t from, uint32_t to) {
    if (!is_seen_[to]) {
      Enter(to);
    } else if (place_on_path_[to] != kOffPath) {
      is_header_[to] = true;
      PutIntoLoop(from, to);
    } else {
      // The edge leads into finished code. Only a loop whose header is still on the path can hold both ends.
      uint32_t loop = around_[to];
      while (loop != kNone && place_on_path_[loop] == kOffPath) loop = around_[loop];
      PutIntoLoop(from, loop);
    }
  }

  // Weaves the loop into the instruction's chain of loops, which stays in the order of the path.
  void PutIntoLoop(uint32_t instruction, uint32_t loop) {
    if (loop == kNone || loop == instruction) return;
    uint32_t inner = instruction;
    while (around_[inner] != kNone) {
      if (around_[inner] == loop) return;
      if (place_on_path_[around_[inner]] < place_on_path_[loop]) std::swap(around_[inner], loop);
      inner = around_[inner];
    }
    around_[inner] = loop;
  }

  const FunctionFlow& flow_;
  std::vector<bool>& is_header_;
  std::vector<uint32_t>& around_;
  std::vector<bool> is_seen_;
  std::vector<uint32_t> place_on_path_;  // Counted from 1.
  std::vector<Step> path_;
};

LoopForest::LoopForest(const FunctionFlow& flow)
    : is_header_(flow.instructions().size()),
      has_inner_loops_(is_header_),
      around_(flow.instructions().size(), kNone),
      depths_(flow.instructions().size()) {
  const auto count = static_cast<uint32_t>(flow.instructions().size());
  Search search(flow, *this);
  // A cold part may lie before the entry, and starting there would give its loop the wrong header.
  for (uint32_t index = 0; index < count; ++index) {
    const bool is_entry = flow.instructions()[index].address == flow.PartOf(index).function_address;
    if (is_entry) search.From(index);
  }
  for (uint32_t index = 0; index < count; ++index) search.From(index);

  std::vector<EdgeLists::Edge> members;
  for (uint32_t index = 0; index < count; ++index) {
    if (InnermostLoopOf(index) != kNone) members.emplace_back(InnermostLoopOf(index), index);
    if (!IsHeader(index)) continue;
    FindDepth(index);
    if (ParentOf(index) != kNone) has_inner_loops_[ParentOf(index)] = true;
  }
  members_ = EdgeLists(members, count);
}

void LoopForest::FindDepth(uint32_t loop) {
  std::vector<uint32_t> unknown;  // Innermost first.
  for (; loop != kNone && depths_[loop] == 0; loop = ParentOf(loop)) unknown.push_back(loop);
  for (auto inner = unknown.rbegin(); inner != unknown.rend(); ++inner)
    depths_[*inner] = DepthOf(ParentOf(*inner)) + 1;
}

bool LoopForest::Contains(uint32_t loop, uint32_t instruction) const {
  uint32_t around = InnermostLoopOf(instruction);
  while (DepthOf(around) > DepthOf(loop)) around = ParentOf(around);
  return around == loop;
}

std::vector<uint32_t> ControlsOfLoop(const FunctionFlow& flow, const LoopForest& loops, uint32_t loop) {
  const auto is_outside = [&](uint32_t instruction) { return !loops.Contains(loop, instruction); };
  std::vector<uint32_t> controls;
  for (const uint32_t index : loops.InstructionsOf(loop)) {
    const bool is_branch = flow.instructions()[index].flow == Flow::kBranch;
    if (is_branch && std::ranges::any_of(flow.SuccessorsOf(index), is_outside)) controls.push_back(index);
  }
  if (!controls.empty()) return controls;

  for (const uint32_t index : flow.PredecessorsOf(loop)) {
    if (!is_outside(index)) controls.push_back(index);
  }
  if (controls.empty()) controls.push_back(loop);
  return controls;
}

}  // namespace xprof
