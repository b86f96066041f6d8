// Narrows a profile to the samples and frames that a report is about.
#pragma once

#include <string>
#include <vector>

#include "host/query/query.h"

namespace xprof {

struct Filter {
  const Dimension* dimension;
  std::string value;
  bool is_negated = false;
};

enum class StackMode : uint8_t { kAll, kUserOnly, kUserPlusOne };

struct Selection {
  // A sample needs one of the values wanted of each dimension, and none of those negated.
  std::vector<Filter> filters;
  uint64_t from_ns = 0;
  uint64_t until_ns = UINT64_MAX;
  StackMode stack_mode = StackMode::kAll;
  bool counts_samples = false;  // Instead of weighing them.

  bool HasTimeFilter() const { return from_ns != 0 || until_ns != UINT64_MAX; }
};

// Adds a finding for a filter that matches nothing.
void Select(Profile& profile, const Selection& selection, const Query& query);

}  // namespace xprof
