// How long only the host worked, only a card, both and neither. A side works while any of its CPUs runs code
// that was sampled.
#pragma once

#include <cstdint>
#include <optional>

#include "host/model/profile.h"

namespace xprof {

// They add up to the elapsed time, or to the part of it that a time filter keeps.
struct WorkTimes {
  uint64_t only_host_ns = 0;
  uint64_t only_card_ns = 0;
  uint64_t both_ns = 0;
  uint64_t neither_ns = 0;
  uint64_t unobserved_ns = 0;  // Some side was paused, had not begun, or had ended.

  uint64_t resolution_ns = 0;  // Each start and end of work may be off by so much.
};

// The profile must have every sample. Empty if it has no sides, if one did not sample its CPU time or does
// not know the wall clock, or if the samples are counted and not weighed.
std::optional<WorkTimes> WorkTimesOf(const Profile& profile);

}  // namespace xprof
