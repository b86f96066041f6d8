// The results of queries as text that a test can compare.
#pragma once

#include <string>
#include <vector>

#include "host/query/query.h"
#include "tests/unit/hand_made_stream.h"

namespace xprof::made {

inline std::vector<const Dimension*> By(const std::vector<DimensionId>& ids) {
  std::vector<const Dimension*> dimensions;
  dimensions.reserve(ids.size());
  for (const DimensionId id : ids) dimensions.push_back(&GetDimension(id));
  return dimensions;
}

// Each row's keys and its value of the query's metric, as in "app main 30".
inline std::vector<std::string> Rows(const Profile& profile, const std::vector<DimensionId>& ids,
                                     const Query& query = {}) {
  const Groups groups = GroupSamples(profile, query, By(ids));
  std::vector<std::string> rows;
  for (const uint32_t leaf : groups.leaves) {
    std::string row;
    for (const Cell& key : groups.ValuesOf(leaf)) row += key.AsKey() + " ";
    rows.push_back(row + std::to_string(groups.tree.Self(leaf)[query.metric]));
  }
  return rows;
}

inline Query SortedBy(const Profile& profile, MetricRole role) {
  return {.metric = static_cast<size_t>(profile.MetricWith(role) - profile.metrics.data())};
}

}  // namespace xprof::made
