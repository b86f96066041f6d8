#include "host/profile/query.h"

#include <algorithm>
#include <numeric>

#include "target/protocol/text.h"

namespace xprof {
namespace {

template <typename Visit>
void ForEachKept(const Profile& profile, const Query& query, Visit visit) {
  size_t index = 0;
  for (const Sample& sample : profile.samples) {
    if (!query.keep || query.keep(sample)) visit(sample, index);
    ++index;
  }
}

// Later metrics break ties, and then the order of first appearance does.
auto HeavierIn(const KeyTree& tree) {
  return [&tree](uint32_t a, uint32_t b) {
    const auto first = tree.Total(a);
    const auto second = tree.Total(b);
    const size_t metric = tree.sorting_metric();
    if (first[metric] != second[metric]) return first[metric] > second[metric];
    const auto order =
        std::lexicographical_compare_three_way(first.begin(), first.end(), second.begin(), second.end());
    return std::is_eq(order) ? a < b : std::is_gt(order);
  };
}

}  // namespace

std::span<const Site> VisibleSites(const Profile& profile, const Query& query, uint32_t frame) {
  const FrameInfo& info = profile.frames[frame];
  return {&profile.sites[info.first_site], query.show_inlined ? info.site_count : 1};
}

KeyTree::KeyTree(const Profile& profile, size_t sorting_metric)
    : profile_(profile),
      width_(profile.metrics.size()),
      sorting_metric_(sorting_metric),
      nodes_(1),
      self_(width_) {}

uint32_t KeyTree::Child(uint32_t parent, uint32_t key, const Site& site, size_t sample) {
  const auto entry = children_.Insert(PairKey(parent, key));
  if (entry.second) {
    entry.first = static_cast<uint32_t>(nodes_.size());
    nodes_.push_back(
        {parent, key, static_cast<uint32_t>(&site - profile_.sites.data()), static_cast<uint32_t>(sample)});
    self_.resize(self_.size() + width_);
  }
  return entry.first;
}

void KeyTree::Finish() {
  children_ = {};
  total_ = self_;
  for (size_t index = nodes_.size() - 1; index > 0; --index) {
    for (size_t metric = 0; metric < width_; ++metric)
      total_[nodes_[index].parent * width_ + metric] += total_[index * width_ + metric];
  }
}

Place KeyTree::PlaceOf(uint32_t index) const {
  return {profile_, profile_.samples[nodes_[index].sample], profile_.sites[nodes_[index].site]};
}

void KeyTree::Walk(const std::function<bool(uint32_t, size_t)>& visit) const {
  // The children of node n are children[first[n]] to children[first[n + 1] - 1].
  std::vector<uint32_t> first(nodes_.size() + 1);
  for (size_t index = 1; index < nodes_.size(); ++index) ++first[nodes_[index].parent];
  std::partial_sum(first.begin(), first.end(), first.begin());
  std::vector<uint32_t> children(nodes_.size() - 1);
  for (uint32_t index = 1; index < nodes_.size(); ++index) children[--first[nodes_[index].parent]] = index;

  std::vector<std::pair<uint32_t, size_t>> pending = {{0, 0}};
  while (!pending.empty()) {
    const auto [node, depth] = pending.back();
    pending.pop_back();
    if (!visit(node, depth)) return;
    const std::span<uint32_t> own(children.begin() + first[node], children.begin() + first[node + 1]);
    std::sort(own.begin(), own.end(), HeavierIn(*this));
    for (auto child = own.rbegin(); child != own.rend(); ++child) pending.emplace_back(*child, depth + 1);
  }
}

std::vector<Cell> Groups::ValuesOf(uint32_t leaf) const {
  std::vector<Cell> values(levels.size());
  for (size_t level = levels.size(); level-- > 0; leaf = tree.node(leaf).parent)
    values[level] = levels[level].Value(tree.node(leaf).key);
  return values;
}

Groups GroupSamples(const Profile& profile, const Query& query,
                    const std::vector<const Dimension*>& dimensions,
                    const std::function<void(uint32_t, size_t)>& on_sample) {
  const bool is_by_line = std::ranges::any_of(dimensions, [](const Dimension* dimension) {
    return dimension->name.starts_with("source-") && dimension->basis == Dimension::Basis::kSite;
  });
  Groups groups{{}, KeyTree(profile, query.metric), {}};
  for (const Dimension* dimension : dimensions) groups.levels.emplace_back(*dimension);
  ForEachKept(profile, query, [&](const Sample& sample, size_t index) {
    const auto sites =
        VisibleSites(profile, query,
                     is_by_line ? profile.charged_frames[sample.stack] : profile.stacks[sample.stack].frame);
    const Site& site =
        profile.metrics[sample.metric].kind == MetricKind::kPerFunction ? sites.front() : sites.back();
    const size_t old_size = groups.tree.size();
    uint32_t node = 0;
    for (DimensionKeys& level : groups.levels)
      node = groups.tree.Child(node, level.KeyOf({profile, sample, site}), site, index);
    if (node >= old_size) groups.leaves.push_back(node);
    groups.tree.AddSelf(node, sample);
    if (on_sample) on_sample(node, index);
  });
  groups.tree.Finish();
  std::ranges::sort(groups.leaves, HeavierIn(groups.tree));
  return groups;
}

std::string CallTree::NameOf(uint32_t node) const {
  const Cell& value = keys.Value(tree.node(node).key);
  if (value.kind == Cell::Kind::kEmpty) return kUnknownName;
  return value.IsNumber() ? BaseName(value.text) + ":" + std::to_string(value.count) : value.text;
}

CallTree BuildCallTree(const Profile& profile, const Query& query, const Dimension& dimension) {
  CallTree calls{DimensionKeys(dimension), KeyTree(profile, query.metric)};
  std::vector<uint32_t> node_of_stack(profile.stacks.size());  // Zero until it is needed.
  std::vector<uint32_t> unmapped;
  ForEachKept(profile, query, [&](const Sample& sample, size_t index) {
    if (profile.metrics[sample.metric].kind == MetricKind::kPerFunction) return;
    uint32_t stack = sample.stack;
    for (; stack != kRootStack && node_of_stack[stack] == 0; stack = profile.stacks[stack].parent)
      unmapped.push_back(stack);
    uint32_t node = node_of_stack[stack];
    for (; !unmapped.empty(); unmapped.pop_back()) {
      for (const Site& site : VisibleSites(profile, query, profile.stacks[unmapped.back()].frame)) {
        node = calls.tree.Child(node, calls.keys.KeyOf({profile, sample, site}), site, index);
      }
      node_of_stack[unmapped.back()] = node;
    }
    calls.tree.AddSelf(node, sample);
  });
  calls.tree.Finish();
  return calls;
}

}  // namespace xprof
