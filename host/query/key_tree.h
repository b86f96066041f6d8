// A tree of keys with a value for each metric at every node. Every query gives one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "host/model/profile.h"
#include "host/query/dimensions.h"
#include "target/base/tree_index.h"

namespace xprof {

constexpr uint32_t kRootNode = 0;

// A parent has a lower index than its children. The profile must outlive the tree.
class KeyTree {
 public:
  struct Node {
    uint32_t parent = 0;
    uint32_t key = 0;
    // The first place that had this key. Further columns of the node's row take their values from there.
    uint32_t site = 0;
    uint32_t sample = 0;
  };
  using Visitor = std::function<bool(uint32_t node, size_t depth)>;
  using Arranger = std::function<void(std::vector<uint32_t>& children)>;

  KeyTree(const Profile& profile, size_t sorting_metric);

  // The child of `parent` with this key, which is added if there is none.
  uint32_t Child(uint32_t parent, uint32_t key, const Site& site, size_t sample);
  void AddSelf(uint32_t node, const Sample& sample) {
    self_[node * width_ + sample.metric] += sample.weight;
    if (!profile_.formula_sets.empty()) NoteFormulaSet(node, sample);
  }
  // Computes the totals. No node may be added afterwards.
  void Finish();

  size_t sorting_metric() const { return sorting_metric_; }
  size_t size() const { return nodes_.size(); }
  const Node& node(uint32_t index) const { return nodes_[index]; }
  Place PlaceOf(uint32_t index) const;
  // Both are by metric. The total includes all descendants.
  std::span<const uint64_t> Self(uint32_t index) const { return {self_.data() + index * width_, width_}; }
  std::span<const uint64_t> Total(uint32_t index) const { return {total_.data() + index * width_, width_}; }

  // Visits parents before children, and the heavier of two siblings first. Ends early when `visit` returns
  // false. `arrange` may drop and reorder the children of each node.
  void Walk(const Visitor& visit, const Arranger& arrange = {}) const;
  bool BreaksTies(size_t metric) const;
  // By the total of the sorting metric. The other metrics break ties, and then the order of first appearance.
  void SortByWeight(std::vector<uint32_t>& nodes) const;

 private:
  void NoteFormulaSet(uint32_t node, const Sample& sample);
  bool IsHeavier(uint32_t first, uint32_t second) const;

  const Profile& profile_;
  const size_t width_;  // The number of metrics.
  const size_t sorting_metric_;
  std::vector<Node> nodes_;
  TreeIndex children_;
  std::vector<uint64_t> self_;  // By node, then by metric, like the next.
  std::vector<uint64_t> total_;
};

}  // namespace xprof
