// Two profiles side by side. Rows are matched by name, so the two may be of different builds.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "host/query/query.h"

namespace xprof {

// The index in `other` of a metric of `profile`. Throws if `other` lacks it.
size_t MatchingMetric(const Profile& profile, size_t metric, const Profile& other);

// One tree with the values of both profiles. A flat comparison is a root with all rows as its children. Both
// profiles must outlive it.
class Comparison {
 public:
  using Pair = std::array<uint64_t, 2>;  // The first profile's value, and the second's.
  struct Node {
    uint32_t parent = 0;
    std::vector<Cell> keys;  // A function's module comes last, if has_modules().
    std::vector<Pair> self;  // In the order of metrics(), like the next.
    std::vector<Pair> total;
    std::vector<uint32_t> children;  // The largest change first.
  };
  enum class Shape : uint8_t { kFlat, kTree };

  Comparison(const Profile& first, const Profile& second, const Query& query,
             const std::vector<const Dimension*>& grouping, Shape shape);

  // Those that both profiles have. The query's comes first.
  const std::vector<std::array<const MetricInfo*, 2>>& metrics() const { return metrics_; }
  // Node 0 is the whole.
  const std::vector<Node>& nodes() const { return nodes_; }
  // Whether the keys have a module that the grouping did not ask for, to keep functions of one name apart.
  bool has_modules() const { return has_modules_; }
  // Whether sampling alone is unlikely to explain the difference of two values of the first metric.
  bool IsBeyondNoise(const Pair& values) const;
  static double Growth(const Pair& values) {
    return static_cast<double>(values[1]) - static_cast<double>(values[0]);
  }

 private:
  // One of the two profiles, while it is added.
  struct Side {
    size_t index;  // In a Pair.
    const Profile& profile;
    Query query;
  };

  void MatchMetrics(const Profile& first, const Profile& second, size_t sorting_metric);
  size_t IndexOfMetric(const Side& side, size_t shared_metric) const;
  void AddRows(const Side& side, const std::vector<const Dimension*>& grouping);
  void AddTree(const Side& side, const std::vector<const Dimension*>& grouping);
  void AddSelf(const Side& side, std::span<const uint64_t> values, uint32_t node);
  uint32_t Child(uint32_t parent, std::vector<Cell> keys, const std::string& module);
  void Finish();

  std::vector<std::array<const MetricInfo*, 2>> metrics_;
  std::vector<Node> nodes_;
  std::map<std::pair<uint32_t, std::string>, uint32_t> children_;  // By parent and name.
  std::set<std::string> shared_modules_;
  bool has_modules_ = false;
  std::array<size_t, 2> thread_counts_;
};

}  // namespace xprof
