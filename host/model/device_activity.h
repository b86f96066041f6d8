// When each device ran kernels, when only transfers, and when nothing.
#pragma once

#include <cstdint>
#include <vector>

#include "host/model/profile.h"
#include "host/model/time_ranges.h"

namespace xprof {

// Times are on the result's clock, and within Profile::time_range. The three sets do not overlap.
struct DeviceActivity {
  uint64_t BusyNs() const { return kernels.LengthNs() + exposed_transfers.LengthNs(); }

  uint32_t device = 0;
  TimeRanges kernels;            // At least one was running, from whichever process or rank.
  TimeRanges exposed_transfers;  // A transfer was, and no kernel.
  // The rest of the run, but for pauses and xprof's trial builds, which are not the app's doing.
  TimeRanges idle;
  uint64_t observed_ns = 0;            // The part of the run that these cover, of which they are shares.
  bool is_known = true;                // False if so many commands have no times that the sets mean little.
  std::vector<const Slice*> commands;  // Those with times, by their start.
};

// For each device that ran any command, in the order of their names.
std::vector<DeviceActivity> DeviceActivities(const Profile& profile);

// Whether the sample is of a command that is counted, and has no time of its own.
bool IsUntimed(const Profile& profile, const Sample& sample);

}  // namespace xprof
