// Narrows a profile to the samples and frames that a report is about.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/query/loop_frames.h"
#include "host/query/query.h"
#include "host/query/skid_correction.h"

namespace xprof {

struct Filter {
  const Dimension* dimension = nullptr;
  std::string value;
  bool is_negated = false;
};

// Asks for a function anywhere in a sample's stack, or if it is negated, nowhere.
struct StackFilter {
  std::string function;
  bool is_negated = false;
};

// What becomes of the frames in the kernel and in the system's libraries.
enum class StackMode : uint8_t {
  kAll,          // They are shown.
  kUserOnly,     // They are hidden, so their time goes to the user's function that called them.
  kUserPlusOne,  // Only those are shown that the user's code called directly.
};

struct Selection {
  // For each dimension, a sample needs one of the values that are wanted, and none of those that are negated.
  std::vector<Filter> filters;
  std::vector<StackFilter> stack_filters;  // Likewise. They see the frames that `stack_mode` hides.
  // On the result's clock. A slice that crosses one of these counts for the part between them.
  uint64_t from_ns = 0;
  uint64_t until_ns = UINT64_MAX;
  StackMode stack_mode = StackMode::kAll;
  bool counts_samples = false;  // Instead of weighing them.
  SkidCorrection skid_correction = SkidCorrection::kOfFunctions;
  LoopMode loop_mode = LoopMode::kFunctionOnly;
  bool finds_loops = false;  // Even where they are no frames.

  bool HasTimeFilter() const { return from_ns != 0 || until_ns != UINT64_MAX; }
};

// Makes a narrower profile out of the whole one, which it consumes so that the samples are in memory only
// once.
//
// The new profile has the selected samples and slices, and metrics whose sums are theirs. What it tells about
// the run stays that of the whole, as does its diagnosis. That gains a note on what the filters keep, and a
// warning for each that matches nothing.
[[nodiscard]] Profile Selected(Profile whole, const Selection& selection, const Query& query);

}  // namespace xprof
