#include "target/record/pauses.h"

#include <algorithm>

namespace xprof {

bool Pauses::Set(uint64_t time_ns, bool is_paused) {
  constexpr uint64_t kNotEnded = UINT64_MAX;
  const bool was_paused = !pauses_.empty() && pauses_.back().end_ns == kNotEnded;
  if (is_paused == was_paused) return false;

  if (is_paused) {
    pauses_.push_back({time_ns, kNotEnded});
  } else {
    pauses_.back().end_ns = time_ns;
  }
  return true;
}

bool Pauses::Contain(uint64_t time_ns) const { return NextUnpaused(time_ns) != time_ns; }

uint64_t Pauses::Overlap(uint64_t from_ns, uint64_t until_ns) const {
  uint64_t overlap_ns = 0;
  for (auto pause = FirstEndingAfter(from_ns); pause != pauses_.end(); ++pause) {
    if (pause->start_ns >= until_ns) break;
    overlap_ns += std::min(pause->end_ns, until_ns) - std::max(pause->start_ns, from_ns);
  }
  return overlap_ns;
}

uint64_t Pauses::NextUnpaused(uint64_t time_ns) const {
  const auto pause = FirstEndingAfter(time_ns);
  const bool is_in_pause = pause != pauses_.end() && pause->start_ns <= time_ns;
  return is_in_pause ? pause->end_ns : time_ns;
}

std::vector<Pauses::Pause>::const_iterator Pauses::FirstEndingAfter(uint64_t time_ns) const {
  const auto is_over = [time_ns](const Pause& pause) { return pause.end_ns <= time_ns; };
  return std::partition_point(pauses_.begin(), pauses_.end(), is_over);
}

}  // namespace xprof
