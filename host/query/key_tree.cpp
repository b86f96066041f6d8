#include "host/query/key_tree.h"

#include <algorithm>
#include <numeric>

#include "host/model/arithmetic.h"

namespace xprof {
namespace {

// The children of all nodes of a tree, in one array.
class ChildLists {
 public:
  explicit ChildLists(const std::vector<KeyTree::Node>& nodes)
      : starts_(nodes.size() + 1), children_(nodes.size() - 1) {
    // This is a counting sort by parent. The sums are where each list ends, and filling moves them to its
    // start.
    for (size_t index = 1; index < nodes.size(); ++index) ++starts_[nodes[index].parent];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (uint32_t index = 1; index < nodes.size(); ++index) {
      uint32_t& start = starts_[nodes[index].parent];
      --start;
      children_[start] = index;
    }
  }

  std::span<const uint32_t> Of(uint32_t node) const {
    return std::span(children_).subspan(starts_[node], starts_[node + 1] - starts_[node]);
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> children_;
};

}  // namespace

KeyTree::KeyTree(const Profile& profile, size_t sorting_metric)
    : profile_(profile),
      width_(profile.metrics.size()),
      sorting_metric_(sorting_metric),
      nodes_(1),
      self_(width_) {}

uint32_t KeyTree::Child(uint32_t parent, uint32_t key, const Site& site, size_t sample) {
  const auto key_of = [this](uint32_t node) { return PairKey(nodes_[node].parent, nodes_[node].key); };
  const uint32_t child = children_.Child(parent, key, NextIndex(nodes_), key_of);
  if (child < nodes_.size()) return child;

  nodes_.push_back({.parent = parent,
                    .key = key,
                    .site = static_cast<uint32_t>(&site - profile_.sites.data()),
                    .sample = static_cast<uint32_t>(sample)});
  self_.resize(self_.size() + width_);
  return child;
}

void KeyTree::Finish() {
  children_ = {};
  total_ = self_;
  for (size_t index = nodes_.size() - 1; index > 0; --index) {
    const size_t parent = nodes_[index].parent;
    for (size_t metric = 0; metric < width_; ++metric) {
      total_[parent * width_ + metric] += total_[index * width_ + metric];
    }
  }
}

Place KeyTree::PlaceOf(uint32_t index) const {
  const Node& own = nodes_[index];
  return {.profile = profile_, .sample = profile_.samples[own.sample], .site = profile_.sites[own.site]};
}

void KeyTree::Walk(const Visitor& visit, const Arranger& arrange) const {
  struct Pending {
    uint32_t node = 0;
    size_t depth = 0;
  };
  const ChildLists lists(nodes_);
  std::vector<Pending> pending = {{.node = kRootNode, .depth = 0}};
  std::vector<uint32_t> children;
  while (!pending.empty()) {
    const Pending next = pending.back();
    pending.pop_back();
    if (!visit(next.node, next.depth)) return;

    const std::span<const uint32_t> unsorted = lists.Of(next.node);
    children.assign(unsorted.begin(), unsorted.end());
    if (children.size() > 1) SortByWeight(children);
    if (arrange) arrange(children);
    for (auto child = children.rbegin(); child != children.rend(); ++child) {
      pending.push_back({.node = *child, .depth = next.depth + 1});
    }
  }
}

void KeyTree::SortByWeight(std::vector<uint32_t>& nodes) const {
  std::ranges::sort(nodes, [this](uint32_t first, uint32_t second) { return IsHeavier(first, second); });
}

void KeyTree::NoteFormulaSet(uint32_t node, const Sample& sample) {
  const FormulaSet& set = profile_.formula_sets[profile_.StreamOf(sample).formula_set];
  self_[node * width_ + set.presence] += sample.count;
}

// Earlier releases did not work out idle time, and a stored result must keep the order of its rows.
bool KeyTree::BreaksTies(size_t metric) const {
  return profile_.metrics[metric].role != MetricRole::kDeviceIdleTime;
}

bool KeyTree::IsHeavier(uint32_t first, uint32_t second) const {
  const std::span<const uint64_t> own = Total(first);
  const std::span<const uint64_t> other = Total(second);
  if (own[sorting_metric_] != other[sorting_metric_]) return own[sorting_metric_] > other[sorting_metric_];

  for (size_t metric = 0; metric < width_; ++metric) {
    if (own[metric] != other[metric] && BreaksTies(metric)) return own[metric] > other[metric];
  }
  return first < second;
}

}  // namespace xprof
