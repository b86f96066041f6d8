// Where a run's time went. The summary shows it, and the rules of advice take their evidence from it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "host/model/activity.h"
#include "host/model/profile.h"
#include "host/query/loop_finder.h"

namespace xprof {

// How the CPU time compares with the time on the wall clock.
struct Concurrency {
  double cores_used = 0;  // On average.
  uint64_t core_count = 0;
  // For so long at least, no thread of a rank ran, and not because of xprof. It is added up over the ranks.
  uint64_t not_running_ns = 0;
};

// It goes by the stacks as they were taken, whatever frames a report hides. The profile must outlive it.
struct TimeUse {
  const Profile& profile;
  std::vector<StackActivity> activities;  // By stack, like the next.
  std::vector<uint64_t> cpu_ns;
  std::array<uint64_t, kActivityCount> activity_ns{};
  uint64_t sampled_ns = 0;
  // Nothing under a filter or an exclusion, which leaves out CPU time and not the time that it took.
  std::optional<Concurrency> concurrency;
  mutable LoopFinder loops{profile};  // It decodes a function when the first rule asks about it.

  uint64_t NsOf(Activity activity) const { return activity_ns[static_cast<size_t>(activity)]; }
  // What a finding's share is of: all CPU time, and the time in which nothing ran. Under a filter, what that
  // keeps.
  uint64_t WholeNs() const;
};

// Nothing unless the run sampled CPU time.
std::optional<TimeUse> MeasureTimeUse(const Profile& profile);

// For how long the stream was sampling. Zero for a further run, and for a card that serves an app elsewhere.
uint64_t ObservedNs(const StreamInfo& stream);

}  // namespace xprof
