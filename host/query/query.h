// The one query core. A query turns samples into a tree of keys with a value for each metric. A flat table is
// the leaves of such a tree, so every report works with every metric and grouping.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "host/query/dimensions.h"
#include "host/query/key_tree.h"
#include "target/base/flat_map.h"
#include "target/base/tree_index.h"

namespace xprof {

struct Query {
  bool show_inlined = true;
  size_t metric = 0;  // The one that sorts.
  // The app's own tasks overlap the samples inside them, so their time counts only in a grouping by task.
  bool includes_spans = false;
  bool only_traced = false;      // Leaves out all but the calls of a device API and the work that they start.
  std::vector<bool> has_stream;  // For each of the profile's streams, whether it counts. Empty for all.
};

bool CountsInQuery(const Profile& profile, const Query& query, const Sample& sample);

// The sites of a frame that a query shows, outermost first. Never empty.
std::span<const Site> VisibleSites(const Profile& profile, const Query& query, uint32_t frame);

// The site that a sample's own weight goes to. It may be another for a grouping by line: see
// Profile::ExtendChargedFrames().
const Site& ChargedSite(const Profile& profile, const Query& query, const Sample& sample, bool is_by_line);

// Samples by the values of several dimensions at their charged site. Each dimension is a level of the tree.
struct Groups {
  std::vector<DimensionKeys> levels;
  KeyTree tree;
  std::vector<uint32_t> leaves;  // Heaviest first.

  // One for each level.
  std::vector<Cell> ValuesOf(uint32_t leaf) const;
};

// Learns which leaf the sample with this index went to.
using OnGroupedSample = std::function<void(uint32_t leaf, size_t sample)>;

Groups GroupSamples(const Profile& profile, const Query& query,
                    const std::vector<const Dimension*>& dimensions, const OnGroupedSample& on_sample = {});

struct InclusiveGroups {
  Groups groups;
  std::vector<uint32_t> callers;    // Further leaves, which have no samples of their own. Heaviest first.
  std::vector<uint64_t> inclusive;  // By leaf, of the query's metric. See InclusiveWeights().
};

// All the dimensions must be of code.
InclusiveGroups GroupSamplesAndCallers(const Profile& profile, const Query& query,
                                       const std::vector<const Dimension*>& dimensions);

// Samples by their whole stack. Each site stands for its value in the last dimension, which must be one of
// code. The dimensions before it are levels above the stacks.
struct CallTree {
  std::vector<DimensionKeys> levels;
  KeyTree tree;

  // A node's depth does not tell its level, so its key holds both the level and the key within that.
  uint32_t NodeKey(size_t level, uint32_t key) const {
    return static_cast<uint32_t>(key * levels.size() + level);
  }
  size_t LevelOf(uint32_t node) const { return tree.node(node).key % levels.size(); }
  bool IsFrame(uint32_t node) const { return node != kRootNode && LevelOf(node) + 1 == levels.size(); }
  const Cell& ValueOf(uint32_t node) const;
  // The value as text, which makes sense without a column's title.
  std::string NameOf(uint32_t node) const;
};

// The name of the root of every tree.
inline constexpr const char* kTotalName = "Total";

CallTree BuildCallTree(const Profile& profile, const Query& query,
                       const std::vector<const Dimension*>& dimensions);

}  // namespace xprof
