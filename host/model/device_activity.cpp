#include "host/model/device_activity.h"

#include <algorithm>
#include <map>
#include <utility>

#include "host/model/arithmetic.h"

namespace xprof {
namespace {

struct CommandsOfDevice {
  std::vector<TimeRange> kernels;
  std::vector<TimeRange> transfers;
  std::vector<const Slice*> timed;
  size_t lost_count = 0;  // Commands whose time is in no slice.
};

TimeRanges UnobservedTimes(const Profile& profile) {
  std::vector<TimeRange> ranges;
  for (const StreamInfo& stream : profile.streams) {
    for (const TrialBuildRecord& trial : stream.trial_builds) {
      ranges.push_back({stream.ToResultClock(trial.start_ns), stream.ToResultClock(trial.end_ns)});
    }
    for (const TimeRange& pause : stream.PausedRanges()) ranges.push_back(pause);
  }
  return TimeRanges(std::move(ranges));
}

// Several streams may use one device, and only on the result's clock can their times be compared.
std::map<uint32_t, CommandsOfDevice> CommandsByDevice(const Profile& profile) {
  std::map<uint32_t, CommandsOfDevice> by_device;
  for (const Slice& slice : profile.slices) {
    const uint32_t device = profile.tracks[slice.track].device;
    if (device == kNoDevice) continue;

    CommandsOfDevice& commands = by_device[device];
    const Sample& sample = profile.SampleOf(slice);
    if (IsUntimed(profile, sample)) {
      if (profile.LabelOf(sample.labels, label::kUntimed) == untimed::kByRuntime) ++commands.lost_count;
      continue;
    }

    const uint64_t start_ns = profile.StartOf(slice);
    const bool is_transfer = profile.LabelOf(sample.labels, label::kPurpose) == purpose::kTransfer;
    std::vector<TimeRange>& ranges = is_transfer ? commands.transfers : commands.kernels;
    ranges.push_back({start_ns, SaturatingAdd(start_ns, profile.LengthOf(slice))});
    commands.timed.push_back(&slice);
  }
  return by_device;
}

}  // namespace

std::vector<DeviceActivity> DeviceActivities(const Profile& profile) {
  constexpr size_t kTimedForEachLost = 100;
  const TimeRanges whole_run = ChosenPartOfRun(profile);
  const TimeRanges unobserved = UnobservedTimes(profile);

  std::vector<DeviceActivity> activities;
  for (auto& [device, commands] : CommandsByDevice(profile)) {
    DeviceActivity& activity = activities.emplace_back();
    activity.device = device;
    activity.kernels = TimeRanges(std::move(commands.kernels));
    activity.exposed_transfers = TimeRanges(std::move(commands.transfers)).Without(activity.kernels);
    const TimeRanges not_busy = whole_run.Without(activity.kernels).Without(activity.exposed_transfers);
    activity.idle = not_busy.Without(unobserved);
    activity.observed_ns = whole_run.LengthNs() - not_busy.LengthNs() + activity.idle.LengthNs();
    activity.is_known = commands.lost_count * kTimedForEachLost <= commands.timed.size();
    activity.commands = std::move(commands.timed);
    std::ranges::stable_sort(activity.commands, {},
                             [&](const Slice* slice) { return profile.StartOf(*slice); });
  }
  std::ranges::sort(activities, {},
                    [&](const DeviceActivity& each) { return profile.devices[each.device].name; });
  return activities;
}

bool IsUntimed(const Profile& profile, const Sample& sample) {
  return sample.weight == 0 && !profile.LabelOf(sample.labels, label::kUntimed).empty();
}

}  // namespace xprof
