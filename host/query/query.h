// The one query core. A query turns samples into a tree of keys with a value per metric; a flat table is the
// leaves of such a tree, so every report works with every metric and grouping.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "host/query/dimensions.h"
#include "target/base/flat_map.h"
#include "target/base/tree_index.h"

namespace xprof {

struct Query {
  bool show_inlined = true;
  size_t metric = 0;  // The one that sorts.
  bool includes_spans = false;
  bool only_traced = false;  // Leaves out what no tracer recorded.
};

// The sites of a frame that a query shows, outermost first. Never empty.
std::span<const Site> VisibleSites(const Profile& profile, const Query& query, uint32_t frame);

// The site that a sample's own weight goes to.
const Site& ChargedSite(const Profile& profile, const Query& query, const Sample& sample, bool is_by_line);

// Node 0 is the root, and a parent has a lower index than its children.
class KeyTree {
 public:
  struct Node {
    uint32_t parent;
    uint32_t key;
    uint32_t site;  // Together with a sample, one of the places that have this key.
    uint32_t sample;
  };

  KeyTree(const Profile& profile, size_t sorting_metric);

  size_t sorting_metric() const { return sorting_metric_; }

  uint32_t Child(uint32_t parent, uint32_t key, const Site& site, size_t sample);
  void AddSelf(uint32_t node, const Sample& sample) { self_[node * width_ + sample.metric] += sample.weight; }
  // Computes the totals. No node may be added afterwards.
  void Finish();

  size_t size() const { return nodes_.size(); }
  const Node& node(uint32_t index) const { return nodes_[index]; }
  Place PlaceOf(uint32_t index) const;
  std::span<const uint64_t> Self(uint32_t index) const { return {self_.data() + index * width_, width_}; }
  std::span<const uint64_t> Total(uint32_t index) const { return {total_.data() + index * width_, width_}; }

  // Parents before children, and the heavier of two siblings first. Ends early when `visit` returns false.
  // `arrange` may drop and reorder the children of each node.
  void Walk(const std::function<bool(uint32_t node, size_t depth)>& visit,
            const std::function<void(std::vector<uint32_t>&)>& arrange = {}) const;
  void SortByWeight(std::vector<uint32_t>& nodes) const;

 private:
  const Profile& profile_;
  const size_t width_;
  const size_t sorting_metric_;
  std::vector<Node> nodes_;
  TreeIndex children_;
  std::vector<uint64_t> self_;
  std::vector<uint64_t> total_;
};

// Samples by the values of several dimensions at their innermost site.
struct Groups {
  std::vector<DimensionKeys> levels;
  KeyTree tree;
  std::vector<uint32_t> leaves;  // Heaviest first.

  std::vector<Cell> ValuesOf(uint32_t leaf) const;
};

Groups GroupSamples(const Profile& profile, const Query& query,
                    const std::vector<const Dimension*>& dimensions,
                    const std::function<void(uint32_t leaf, size_t sample)>& on_sample = {});

// Samples by their whole stack, with each site standing for its value in the last dimension, which is one of
// code. The dimensions before it are levels above the stacks.
struct CallTree {
  std::vector<DimensionKeys> levels;
  KeyTree tree;

  size_t LevelOf(uint32_t node) const { return tree.node(node).key % levels.size(); }
  bool IsFrame(uint32_t node) const { return node != 0 && LevelOf(node) + 1 == levels.size(); }
  const Cell& ValueOf(uint32_t node) const {
    return levels[LevelOf(node)].Value(tree.node(node).key / levels.size());
  }
  std::string NameOf(uint32_t node) const;
};
CallTree BuildCallTree(const Profile& profile, const Query& query,
                       const std::vector<const Dimension*>& dimensions);

}  // namespace xprof
