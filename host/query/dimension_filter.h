// The filters that a selection has for one dimension.
#pragma once

#include <string>
#include <vector>

#include "host/query/selection.h"

namespace xprof {

// It decides once for each value of the dimension, and serves one profile.
class DimensionFilter {
 public:
  explicit DimensionFilter(const Dimension& dimension) : keys_(dimension) {}

  // All are added before the first sample is tried.
  void Add(const Filter& filter) { filters_.push_back(filter); }

  bool Passes(const Profile& profile, const Query& query, const Sample& sample);
  // Adds a warning for each filter whose value none of the samples had.
  void WarnOfUnmatched(std::vector<NoteRecord>& findings) const;

 private:
  bool Accepts(const std::vector<std::string>& names) const;

  DimensionKeys keys_;
  std::vector<Filter> filters_;
  std::vector<bool> passes_;  // By key.
  std::vector<std::string> seen_names_;
};

}  // namespace xprof
