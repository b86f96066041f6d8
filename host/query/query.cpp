#include "host/query/query.h"

#include <algorithm>
#include <numeric>

#include "target/base/text.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

template <typename Visit>
void ForEachKept(const Profile& profile, const Query& query, Visit visit) {
  size_t index = 0;
  for (const Sample& sample : profile.samples) {
    const bool is_hidden = profile.metrics[sample.metric].kind == MetricKind::kSpan && !query.includes_spans;
    if (!is_hidden && (!query.only_traced || !profile.LabelOf(sample.labels, kTaskLabel).empty()))
      visit(sample, index);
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

const Site& ChargedSite(const Profile& profile, const Query& query, const Sample& sample, bool is_by_line) {
  const auto sites = VisibleSites(
      profile, query, is_by_line ? profile.charged_frames[sample.stack] : profile.stacks[sample.stack].frame);
  return profile.metrics[sample.metric].kind == MetricKind::kPerFunction ? sites.front() : sites.back();
}

KeyTree::KeyTree(const Profile& profile, size_t sorting_metric)
    : profile_(profile),
      width_(profile.metrics.size()),
      sorting_metric_(sorting_metric),
      nodes_(1),
      self_(width_) {}

uint32_t KeyTree::Child(uint32_t parent, uint32_t key, const Site& site, size_t sample) {
  const uint32_t child =
      children_.Child(parent, key, static_cast<uint32_t>(nodes_.size()),
                      [this](uint32_t node) { return PairKey(nodes_[node].parent, nodes_[node].key); });
  if (child == nodes_.size()) {
    nodes_.push_back(
        {parent, key, static_cast<uint32_t>(&site - profile_.sites.data()), static_cast<uint32_t>(sample)});
    self_.resize(self_.size() + width_);
  }
  return child;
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

void KeyTree::SortByWeight(std::vector<uint32_t>& nodes) const { std::ranges::sort(nodes, HeavierIn(*this)); }

void KeyTree::Walk(const std::function<bool(uint32_t, size_t)>& visit,
                   const std::function<void(std::vector<uint32_t>&)>& arrange) const {
  // The children of node n are children[first[n]] to children[first[n + 1] - 1].
  std::vector<uint32_t> first(nodes_.size() + 1);
  for (size_t index = 1; index < nodes_.size(); ++index) ++first[nodes_[index].parent];
  std::partial_sum(first.begin(), first.end(), first.begin());
  std::vector<uint32_t> children(nodes_.size() - 1);
  for (uint32_t index = 1; index < nodes_.size(); ++index) children[--first[nodes_[index].parent]] = index;

  std::vector<std::pair<uint32_t, size_t>> pending = {{0, 0}};
  std::vector<uint32_t> own;
  while (!pending.empty()) {
    const auto [node, depth] = pending.back();
    pending.pop_back();
    if (!visit(node, depth)) return;
    own.assign(children.begin() + first[node], children.begin() + first[node + 1]);
    if (own.size() > 1) SortByWeight(own);
    if (arrange) arrange(own);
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
  const bool is_by_line = std::ranges::any_of(dimensions, &Dimension::IsByLine);
  Groups groups{{}, KeyTree(profile, query.metric), {}};
  for (const Dimension* dimension : dimensions) groups.levels.emplace_back(*dimension);
  ForEachKept(profile, query, [&](const Sample& sample, size_t index) {
    const Site& site = ChargedSite(profile, query, sample, is_by_line);
    const size_t old_size = groups.tree.size();
    uint32_t node = 0;
    for (DimensionKeys& level : groups.levels)
      node = groups.tree.Child(node, level.KeyOf({profile, sample, site}), site, index);
    if (node >= old_size) groups.leaves.push_back(node);
    groups.tree.AddSelf(node, sample);
    if (on_sample) on_sample(node, index);
  });
  groups.tree.Finish();
  groups.tree.SortByWeight(groups.leaves);
  return groups;
}

std::string CallTree::NameOf(uint32_t node) const {
  if (node == 0) return "Total";
  const Cell& value = ValueOf(node);
  if (value.kind == Cell::Kind::kEmpty) return kUnknownName;
  if (!value.IsNumber()) return value.text;
  const std::string_view header = levels[LevelOf(node)].dimension().header;
  return (value.text.empty() ? std::string(header) + " " : BaseName(value.text) + ":") +
         std::to_string(value.count);
}

CallTree BuildCallTree(const Profile& profile, const Query& query,
                       const std::vector<const Dimension*>& dimensions) {
  CallTree calls{{}, KeyTree(profile, query.metric)};
  for (const Dimension* dimension : dimensions) calls.levels.emplace_back(*dimension);
  const size_t last = dimensions.size() - 1;
  // Zero until it is needed. The array is for the common case of one level.
  std::vector<uint32_t> node_of_stack(profile.stacks.size());
  FlatMap<uint32_t> node_in_group;
  std::vector<uint32_t> unmapped;
  ForEachKept(profile, query, [&](const Sample& sample, size_t index) {
    if (profile.metrics[sample.metric].kind == MetricKind::kPerFunction) return;
    const auto child = [&](uint32_t parent, size_t level, const Site& site) {
      const size_t key = calls.levels[level].KeyOf({profile, sample, site}) * dimensions.size() + level;
      return calls.tree.Child(parent, static_cast<uint32_t>(key), site, index);
    };
    uint32_t group = 0;
    for (size_t level = 0; level < last; ++level)
      group = child(group, level, ChargedSite(profile, query, sample, dimensions[level]->IsByLine()));
    const auto known = [&](uint32_t stack) -> uint32_t& {
      return group == 0 ? node_of_stack[stack] : node_in_group.Insert(PairKey(group, stack)).first;
    };
    uint32_t stack = sample.stack;
    for (; stack != kRootStack && known(stack) == 0; stack = profile.stacks[stack].parent)
      unmapped.push_back(stack);
    uint32_t node = stack == kRootStack ? group : known(stack);
    for (; !unmapped.empty(); unmapped.pop_back()) {
      for (const Site& site : VisibleSites(profile, query, profile.stacks[unmapped.back()].frame))
        node = child(node, last, site);
      known(unmapped.back()) = node;
    }
    calls.tree.AddSelf(node, sample);
  });
  calls.tree.Finish();
  return calls;
}

}  // namespace xprof
