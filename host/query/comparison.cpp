#include "host/query/comparison.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>

#include "host/base/error.h"
#include "host/model/arithmetic.h"

namespace xprof {
namespace {

std::set<std::string> ModuleNamesOf(const Profile& profile) {
  std::set<std::string> modules;
  for (const FunctionInfo& function : profile.functions) modules.insert(profile.ModuleName(function));
  return modules;
}

// In a tree, a grouping by module is a level above the stacks, and says nothing about each frame.
bool NeedsModules(const std::vector<const Dimension*>& grouping, Comparison::Shape shape) {
  const auto is_grouped_by = [&](DimensionId id) {
    return std::ranges::count(grouping, id, &Dimension::id) > 0;
  };
  const bool shows_modules = shape == Comparison::Shape::kFlat && is_grouped_by(DimensionId::kModule);
  return is_grouped_by(DimensionId::kFunction) && !shows_modules;
}

}  // namespace

size_t MatchingMetric(const Profile& profile, size_t metric, const Profile& other) {
  const std::optional<MetricIndex> match = other.FindMetricLike(profile.metrics[metric]);
  if (match) return *match;
  throw Error("only one of the results has " + profile.metrics[metric].name,
              "collect both alike, or choose with -metric");
}

Comparison::Comparison(const Profile& first, const Profile& second, const Query& query,
                       const std::vector<const Dimension*>& grouping, Shape shape)
    : has_modules_(NeedsModules(grouping, shape)), thread_counts_{first.ThreadCount(), second.ThreadCount()} {
  MatchMetrics(first, second, query.metric);
  std::ranges::set_intersection(ModuleNamesOf(first), ModuleNamesOf(second),
                                std::inserter(shared_modules_, shared_modules_.end()));

  Node root{.keys = {Cell::Text(kTotalName)}, .self = std::vector<Pair>(metrics_.size())};
  if (has_modules_) root.keys.push_back(Cell::Text(kUnknownName));
  nodes_.push_back(std::move(root));

  for (Side side : {Side{0, first, query}, Side{1, second, query}}) {
    side.query.metric = IndexOfMetric(side, /*shared_metric=*/0);
    if (shape == Shape::kFlat) {
      AddRows(side, grouping);
    } else {
      AddTree(side, grouping);
    }
  }
  Finish();
}

// A row's samples are a binomial draw from all, and each thread may end up to a period off.
bool Comparison::IsBeyondNoise(const Pair& values) const {
  // A report has many rows, so at the usual two sigmas some row would always stand out.
  constexpr double kSigmas = 4;
  double variance = 0;
  for (size_t side = 0; side < values.size(); ++side) {
    const auto period = static_cast<double>(metrics_[0][side]->period);
    const auto value = static_cast<double>(values[side]);
    const auto whole = static_cast<double>(nodes_[0].total[0][side]);
    const double share = value / std::max(whole, 1.0);

    const double of_draw = value * period * (1 - share);
    const double of_last_periods = period * period * (1 + share * static_cast<double>(thread_counts_[side]));
    variance += of_draw + of_last_periods;
  }
  return std::abs(Growth(values)) > kSigmas * std::sqrt(variance);
}

void Comparison::MatchMetrics(const Profile& first, const Profile& second, size_t sorting_metric) {
  const size_t sorting_match = MatchingMetric(first, sorting_metric, second);
  metrics_.push_back({&first.metrics[sorting_metric], &second.metrics[sorting_match]});

  for (size_t index = 0; index < first.metrics.size(); ++index) {
    const MetricInfo& metric = first.metrics[index];
    if (index == sorting_metric || !metric.HasColumn()) continue;
    const std::optional<MetricIndex> match = second.FindMetricLike(metric);
    if (match) metrics_.push_back({&metric, &second.metrics[*match]});
  }
}

size_t Comparison::IndexOfMetric(const Side& side, size_t shared_metric) const {
  return static_cast<size_t>(metrics_[shared_metric][side.index] - side.profile.metrics.data());
}

void Comparison::AddRows(const Side& side, const std::vector<const Dimension*>& grouping) {
  const Groups groups = GroupSamples(side.profile, side.query, grouping);
  for (const uint32_t leaf : groups.leaves) {
    const std::string module = side.profile.ModuleName(groups.tree.PlaceOf(leaf).function());
    const uint32_t node = Child(kRootNode, groups.ValuesOf(leaf), module);
    AddSelf(side, groups.tree.Self(leaf), node);
  }
}

void Comparison::AddTree(const Side& side, const std::vector<const Dimension*>& grouping) {
  const CallTree calls = BuildCallTree(side.profile, side.query, grouping);
  std::vector<uint32_t> joint_nodes(calls.tree.size());  // By node of `calls`.
  for (uint32_t own = 1; own < joint_nodes.size(); ++own) {
    const std::string module =
        calls.IsFrame(own) ? side.profile.ModuleName(calls.tree.PlaceOf(own).function()) : kUnknownName;
    const uint32_t parent = joint_nodes[calls.tree.node(own).parent];
    joint_nodes[own] = Child(parent, {Cell::Text(calls.NameOf(own))}, module);
    AddSelf(side, calls.tree.Self(own), joint_nodes[own]);
  }
}

void Comparison::AddSelf(const Side& side, std::span<const uint64_t> values, uint32_t node) {
  for (size_t metric = 0; metric < metrics_.size(); ++metric) {
    nodes_[node].self[metric][side.index] += values[IndexOfMetric(side, metric)];
  }
}

uint32_t Comparison::Child(uint32_t parent, std::vector<Cell> keys, const std::string& module) {
  std::string name;
  for (const Cell& key : keys) name += key.AsKey() + '\0';
  if (has_modules_) {
    keys.push_back(Cell::Text(module));
    // A module that only one side has may be the other side's under a new name, so it keeps no rows apart.
    if (shared_modules_.contains(module)) name += module + '\0';
  }

  const auto [entry, is_new] = children_.try_emplace({parent, name}, NextIndex(nodes_));
  if (is_new) {
    nodes_[parent].children.push_back(entry->second);
    nodes_.push_back({.parent = parent, .keys = std::move(keys), .self = std::vector<Pair>(metrics_.size())});
  }
  return entry->second;
}

void Comparison::Finish() {
  for (Node& node : nodes_) node.total = node.self;
  for (size_t index = nodes_.size() - 1; index > 0; --index) {
    const Node& node = nodes_[index];
    for (size_t metric = 0; metric < metrics_.size(); ++metric) {
      Pair& sum = nodes_[node.parent].total[metric];
      sum[0] += node.total[metric][0];
      sum[1] += node.total[metric][1];
    }
  }

  const auto change_of = [&](uint32_t child) { return std::abs(Growth(nodes_[child].total[0])); };
  for (Node& node : nodes_) std::ranges::stable_sort(node.children, std::greater(), change_of);
}

}  // namespace xprof
