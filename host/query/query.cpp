#include "host/query/query.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/query/inclusive.h"
#include "target/base/check.h"
#include "target/base/text.h"

namespace xprof {
namespace {

template <typename Visit>
void ForEachCountedSample(const Profile& profile, const Query& query, Visit visit) {
  size_t index = 0;
  for (const Sample& sample : profile.samples) {
    if (CountsInQuery(profile, query, sample)) visit(sample, index);
    ++index;
  }
}

std::vector<DimensionKeys> LevelsFor(const std::vector<const Dimension*>& dimensions) {
  std::vector<DimensionKeys> levels;
  levels.reserve(dimensions.size());
  for (const Dimension* dimension : dimensions) levels.emplace_back(*dimension);
  return levels;
}

// Adds the leaf to `new_leaves` if it is new.
uint32_t LeafOfPlace(const Place& place, size_t sample, Groups& groups, std::vector<uint32_t>& new_leaves) {
  const size_t old_size = groups.tree.size();
  uint32_t node = kRootNode;
  for (DimensionKeys& level : groups.levels) {
    node = groups.tree.Child(node, level.KeyOf(place), place.site, sample);
  }
  if (node >= old_size) new_leaves.push_back(node);
  return node;
}

// The tree can still grow.
Groups UnfinishedGroups(const Profile& profile, const Query& query,
                        const std::vector<const Dimension*>& dimensions, const OnGroupedSample& on_sample) {
  const bool is_by_line = std::ranges::any_of(dimensions, &Dimension::IsByLine);
  Groups groups{.levels = LevelsFor(dimensions), .tree = KeyTree(profile, query.metric)};

  ForEachCountedSample(profile, query, [&](const Sample& sample, size_t index) {
    const Site& site = ChargedSite(profile, query, sample, is_by_line);
    const uint32_t leaf =
        LeafOfPlace({.profile = profile, .sample = sample, .site = site}, index, groups, groups.leaves);
    groups.tree.AddSelf(leaf, sample);
    if (on_sample) on_sample(leaf, index);
  });
  return groups;
}

void FinishGroups(Groups& groups) {
  groups.tree.Finish();
  groups.tree.SortByWeight(groups.leaves);
}

// Adds samples to a call tree. It remembers the node of each stack, so a sample costs only its new frames.
class CallTreeBuilder {
 public:
  CallTreeBuilder(const Profile& profile, const Query& query, CallTree& calls)
      : profile_(profile),
        query_(query),
        calls_(calls),
        frame_level_(calls.levels.size() - 1),
        node_of_stack_(profile.stacks.size()) {}

  void Add(const Sample& sample, size_t index) {
    // Such a sample has no callers, and would make its function a root.
    if (profile_.metrics[sample.metric].kind == MetricKind::kPerFunction) return;

    uint32_t group = kRootNode;
    for (size_t level = 0; level < frame_level_; ++level) {
      const bool is_by_line = calls_.levels[level].dimension().IsByLine();
      group = Child(group, level, sample, index, ChargedSite(profile_, query_, sample, is_by_line));
    }
    calls_.tree.AddSelf(NodeOfStack(group, sample, index), sample);
  }

 private:
  // No stack has the root as its node.
  static constexpr uint32_t kNotKnownYet = kRootNode;

  uint32_t Child(uint32_t parent, size_t level, const Sample& sample, size_t index, const Site& site) {
    const uint32_t key = calls_.levels[level].KeyOf({.profile = profile_, .sample = sample, .site = site});
    return calls_.tree.Child(parent, calls_.NodeKey(level, key), site, index);
  }

  // The array is the faster, and serves the common case of no level above the stacks.
  uint32_t& KnownNode(uint32_t group, uint32_t stack) {
    if (group == kRootNode) return node_of_stack_[stack];
    return node_in_group_.Insert(PairKey(group, stack)).first;
  }

  uint32_t NodeOfStack(uint32_t group, const Sample& sample, size_t index) {
    uint32_t stack = sample.stack;
    while (stack != kRootStack && KnownNode(group, stack) == kNotKnownYet) {
      new_stacks_.push_back(stack);
      stack = profile_.stacks[stack].parent;
    }

    uint32_t node = stack == kRootStack ? group : KnownNode(group, stack);
    while (!new_stacks_.empty()) {
      stack = new_stacks_.back();
      new_stacks_.pop_back();
      for (const Site& site : VisibleSites(profile_, query_, profile_.stacks[stack].frame)) {
        node = Child(node, frame_level_, sample, index, site);
      }
      KnownNode(group, stack) = node;
    }
    return node;
  }

  const Profile& profile_;
  const Query& query_;
  CallTree& calls_;
  const size_t frame_level_;
  std::vector<uint32_t> node_of_stack_;
  FlatMap<uint32_t> node_in_group_;   // By group and stack.
  std::vector<uint32_t> new_stacks_;  // Innermost first.
};

}  // namespace

bool CountsInQuery(const Profile& profile, const Query& query, const Sample& sample) {
  if (!query.includes_spans && profile.metrics[sample.metric].kind == MetricKind::kSpan) return false;
  if (!query.has_stream.empty() && !query.has_stream[profile.threads[sample.thread].stream]) return false;
  return !query.only_traced || !profile.LabelOf(sample.labels, label::kComputingTask).empty();
}

std::span<const Site> VisibleSites(const Profile& profile, const Query& query, uint32_t frame) {
  const FrameInfo& info = profile.frames[frame];
  return {&profile.sites[info.first_site], query.show_inlined || info.has_loop_sites ? info.site_count : 1};
}

const Site& ChargedSite(const Profile& profile, const Query& query, const Sample& sample, bool is_by_line) {
  const uint32_t frame =
      is_by_line ? profile.charged_frames[sample.stack] : profile.stacks[sample.stack].frame;
  const std::span<const Site> sites = VisibleSites(profile, query, frame);
  // A call count is of the function that was called, and not of one that is inlined at its entry.
  const bool is_per_function = profile.metrics[sample.metric].kind == MetricKind::kPerFunction;
  return is_per_function ? sites.front() : sites.back();
}

std::vector<Cell> Groups::ValuesOf(uint32_t leaf) const {
  std::vector<Cell> values(levels.size());
  uint32_t node = leaf;
  for (size_t level = levels.size(); level > 0; --level) {
    values[level - 1] = levels[level - 1].Value(tree.node(node).key);
    node = tree.node(node).parent;
  }
  return values;
}

Groups GroupSamples(const Profile& profile, const Query& query,
                    const std::vector<const Dimension*>& dimensions, const OnGroupedSample& on_sample) {
  Groups groups = UnfinishedGroups(profile, query, dimensions, on_sample);
  FinishGroups(groups);
  return groups;
}

InclusiveGroups GroupSamplesAndCallers(const Profile& profile, const Query& query,
                                       const std::vector<const Dimension*>& dimensions) {
  InclusiveGroups all{.groups = UnfinishedGroups(profile, query, dimensions, /*on_sample=*/{})};
  all.inclusive = InclusiveWeights(profile, query, [&](uint32_t frame, std::vector<uint32_t>& leaves) {
    for (const Site& site : VisibleSites(profile, query, frame)) {
      // A dimension of code does not look at the sample, so any will do.
      const Place place{.profile = profile, .sample = profile.samples.front(), .site = site};
      leaves.push_back(LeafOfPlace(place, /*sample=*/0, all.groups, all.callers));
    }
  });
  FinishGroups(all.groups);
  all.inclusive.resize(all.groups.tree.size());
  std::ranges::stable_sort(all.callers, std::greater(), [&](uint32_t leaf) { return all.inclusive[leaf]; });
  return all;
}

const Cell& CallTree::ValueOf(uint32_t node) const {
  const auto key = static_cast<uint32_t>(tree.node(node).key / levels.size());
  return levels[LevelOf(node)].Value(key);
}

std::string CallTree::NameOf(uint32_t node) const {
  if (node == kRootNode) return kTotalName;
  const Cell& value = ValueOf(node);
  if (value.kind == Cell::Kind::kEmpty) return kUnknownName;
  if (!value.IsNumber()) return value.text;

  const bool is_line_in_known_file = !value.text.empty();
  if (is_line_in_known_file) return fmt::format("{}:{}", BaseName(value.text), value.count);
  return fmt::format("{} {}", levels[LevelOf(node)].dimension().header, value.count);
}

CallTree BuildCallTree(const Profile& profile, const Query& query,
                       const std::vector<const Dimension*>& dimensions) {
  XPROF_CHECK(!dimensions.empty());
  CallTree calls{.levels = LevelsFor(dimensions), .tree = KeyTree(profile, query.metric)};
  CallTreeBuilder builder(profile, query, calls);
  ForEachCountedSample(profile, query,
                       [&](const Sample& sample, size_t index) { builder.Add(sample, index); });
  calls.tree.Finish();
  return calls;
}

}  // namespace xprof
