#include "host/query/comparison.h"

#include <algorithm>
#include <cmath>

#include "host/base/error.h"

namespace xprof {
namespace {

std::set<std::string> ModulesOf(const Profile& profile) {
  std::set<std::string> modules;
  for (const FunctionInfo& function : profile.functions) modules.insert(profile.ModuleName(function));
  return modules;
}

}  // namespace

size_t MatchingMetric(const Profile& profile, size_t metric, const Profile& other) {
  const size_t match = other.FindMetric(profile.metrics[metric].name);
  if (match != Profile::kNoMetric) return match;
  throw Error("only one of the results has " + profile.metrics[metric].name,
              "collect both alike, or choose with -metric");
}

Comparison::Comparison(const Profile& first, const Profile& second, const Query& query,
                       const std::vector<const Dimension*>& grouping, Shape shape)
    : has_modules_(std::ranges::count(grouping, "function", &Dimension::name) > 0 &&
                   (shape == Shape::kTree || std::ranges::count(grouping, "module", &Dimension::name) == 0)),
      thread_counts_{first.ThreadCount(), second.ThreadCount()} {
  metrics_.push_back(
      {&first.metrics[query.metric], &second.metrics[MatchingMetric(first, query.metric, second)]});
  for (const MetricInfo& metric : first.metrics) {
    const size_t match = second.FindMetric(metric.name);
    if (&metric != metrics_[0][0] && metric.HasColumn() && match != Profile::kNoMetric)
      metrics_.push_back({&metric, &second.metrics[match]});
  }
  std::ranges::set_intersection(ModulesOf(first), ModulesOf(second),
                                std::inserter(shared_modules_, shared_modules_.end()));
  nodes_.push_back({0, {Cell::Text("Total"), Cell::Text(kUnknownName)}, std::vector<Pair>(metrics_.size())});
  nodes_[0].keys.resize(has_modules_ ? 2 : 1);
  AddSide(first, 0, query, grouping, shape);
  AddSide(second, 1, query, grouping, shape);
  Finish();
}

void Comparison::AddSide(const Profile& profile, size_t side, const Query& query,
                         const std::vector<const Dimension*>& grouping, Shape shape) {
  const auto add = [&](uint32_t parent, std::vector<Cell> keys, const KeyTree& tree, uint32_t source,
                       bool is_code) {
    if (has_modules_)
      keys.push_back(
          Cell::Text(is_code ? profile.ModuleName(tree.PlaceOf(source).function()) : kUnknownName));
    const uint32_t node = Child(parent, std::move(keys));
    for (size_t metric = 0; metric < metrics_.size(); ++metric)
      nodes_[node].self[metric][side] += tree.Self(source)[metrics_[metric][side] - profile.metrics.data()];
    return node;
  };
  Query own = query;
  own.metric = static_cast<size_t>(metrics_[0][side] - profile.metrics.data());
  if (shape == Shape::kFlat) {
    const Groups groups = GroupSamples(profile, own, grouping);
    for (const uint32_t leaf : groups.leaves) add(0, groups.ValuesOf(leaf), groups.tree, leaf, true);
    return;
  }
  const CallTree calls = BuildCallTree(profile, own, grouping);
  std::vector<uint32_t> joint(calls.tree.size());
  for (uint32_t node = 1; node < joint.size(); ++node) {
    joint[node] = add(joint[calls.tree.node(node).parent], {Cell::Text(calls.NameOf(node))}, calls.tree, node,
                      calls.IsFrame(node));
  }
}

// A module that only one side has may be the other side's under a new name, so it does not keep rows apart.
uint32_t Comparison::Child(uint32_t parent, std::vector<Cell> keys) {
  std::string name;
  for (const Cell& key : keys) {
    if (has_modules_ && &key == &keys.back() && !shared_modules_.contains(key.text)) break;
    name += (key.IsNumber() ? std::to_string(key.count) : key.text) + '\0';
  }
  const auto [entry, is_new] = children_.try_emplace({parent, name}, nodes_.size());
  if (is_new) {
    nodes_[parent].children.push_back(entry->second);
    nodes_.push_back({parent, std::move(keys), std::vector<Pair>(metrics_.size())});
  }
  return entry->second;
}

void Comparison::Finish() {
  for (Node& node : nodes_) node.total = node.self;
  for (size_t node = nodes_.size() - 1; node > 0; --node) {
    for (size_t metric = 0; metric < metrics_.size(); ++metric) {
      for (const size_t side : {0, 1})
        nodes_[nodes_[node].parent].total[metric][side] += nodes_[node].total[metric][side];
    }
  }
  for (Node& node : nodes_) {
    std::ranges::stable_sort(node.children, std::greater(),
                             [&](uint32_t child) { return std::abs(Growth(nodes_[child].total[0])); });
  }
}

// A row's samples are a binomial draw from all, and each thread may end up to a period off. Four sigma,
// because a report has many rows.
bool Comparison::IsBeyondNoise(const Pair& values) const {
  constexpr double kSigmas = 4;
  double variance = 0;
  for (const size_t side : {0, 1}) {
    const auto period = static_cast<double>(metrics_[0][side]->period);
    const auto value = static_cast<double>(values[side]);
    const double share = value / std::max(static_cast<double>(nodes_[0].total[0][side]), 1.0);
    variance += value * period * (1 - share) +
                period * period * (1 + share * static_cast<double>(thread_counts_[side]));
  }
  return std::abs(Growth(values)) > kSigmas * std::sqrt(variance);
}

}  // namespace xprof
