// Two profiles side by side. Rows are matched by name, so the two may be of different builds.
#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "host/query/query.h"

namespace xprof {

// The index in `other` of a metric of `profile`. Throws if it has none of that name.
size_t MatchingMetric(const Profile& profile, size_t metric, const Profile& other);

class Comparison {
 public:
  using Pair = std::array<uint64_t, 2>;
  struct Node {
    uint32_t parent = 0;
    std::vector<Cell> keys;  // A function's module comes last.
    std::vector<Pair> self;  // By shared metric, like the next.
    std::vector<Pair> total;
    std::vector<uint32_t> children;  // The largest change first.
  };
  enum class Shape : uint8_t { kFlat, kTree };

  Comparison(const Profile& first, const Profile& second, const Query& query,
             const std::vector<const Dimension*>& grouping, Shape shape);

  // Those that both have. The query's comes first.
  const std::vector<std::array<const MetricInfo*, 2>>& metrics() const { return metrics_; }
  // Node 0 is the whole.
  const std::vector<Node>& nodes() const { return nodes_; }
  bool has_modules() const { return has_modules_; }
  // Of the first metric.
  bool IsBeyondNoise(const Pair& values) const;
  static double Growth(const Pair& values) {
    return static_cast<double>(values[1]) - static_cast<double>(values[0]);
  }

 private:
  void AddSide(const Profile& profile, size_t side, const Query& query,
               const std::vector<const Dimension*>& grouping, Shape shape);
  uint32_t Child(uint32_t parent, std::vector<Cell> keys);
  void Finish();

  std::vector<std::array<const MetricInfo*, 2>> metrics_;
  std::vector<Node> nodes_;
  std::map<std::pair<uint32_t, std::string>, uint32_t> children_;
  std::set<std::string> shared_modules_;
  bool has_modules_ = false;
  std::array<size_t, 2> thread_counts_;
};

}  // namespace xprof
