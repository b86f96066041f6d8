#include "host/query/device_tasks.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "host/model/arithmetic.h"

namespace xprof {
namespace {

void AddToTaskTotals(const Profile& profile, size_t index, TaskTotals& totals) {
  const Sample& sample = profile.samples[index];
  totals.labels = sample.labels;
  switch (profile.metrics[sample.metric].role) {
    case MetricRole::kDeviceTime:
      totals.durations_ns.push_back(sample.weight);
      totals.device_ns += sample.weight;
      if (const Slice* slice = profile.SliceOfSample(index)) totals.queued_ns += profile.QueuedNs(*slice);
      break;
    case MetricRole::kTransferBytes:
      totals.bytes += sample.weight;
      break;
    case MetricRole::kHostApiTime:
      totals.host_ns += sample.weight;
      totals.call_count += sample.count;
      break;
    default:
      break;
  }
}

// How much time at least one of the ranges covers.
uint64_t UnionNs(std::vector<TimeRange>& ranges) {
  std::ranges::sort(ranges, {}, &TimeRange::from_ns);
  uint64_t union_ns = 0;
  uint64_t covered_until_ns = 0;
  for (const TimeRange& range : ranges) {
    union_ns += SaturatingSubtract(range.until_ns, std::max(range.from_ns, covered_until_ns));
    covered_until_ns = std::max(covered_until_ns, range.until_ns);
  }
  return union_ns;
}

}  // namespace

std::vector<ComputingTask> GroupComputingTasks(const Profile& profile, const Query& query,
                                               const std::vector<const Dimension*>& grouping) {
  Query traced = query;
  traced.only_traced = true;
  std::map<uint32_t, TaskTotals> by_leaf;
  const auto add = [&](uint32_t leaf, size_t sample) { AddToTaskTotals(profile, sample, by_leaf[leaf]); };
  const Groups groups = GroupSamples(profile, traced, grouping, add);

  std::vector<ComputingTask> tasks;
  for (auto& [leaf, totals] : by_leaf) {
    std::ranges::sort(totals.durations_ns);
    tasks.push_back({.keys = groups.ValuesOf(leaf), .totals = std::move(totals)});
  }
  const auto device_ns_of = [](const ComputingTask& task) { return task.totals.device_ns; };
  std::ranges::stable_sort(tasks, std::greater(), device_ns_of);
  return tasks;
}

TaskTotals TotalsOfComputingTask(const Profile& profile, std::string_view name) {
  TaskTotals totals;
  for (size_t index = 0; index < profile.samples.size(); ++index) {
    const std::string& own_name = profile.LabelOf(profile.samples[index].labels, label::kComputingTask);
    if (own_name == name) AddToTaskTotals(profile, index, totals);
  }
  std::ranges::sort(totals.durations_ns);
  return totals;
}

// Several streams may use one device, and only on the result's clock can their times be compared.
std::vector<DeviceBusyTime> DeviceBusyTimes(const Profile& profile) {
  std::map<uint32_t, std::vector<TimeRange>> ranges_by_device;
  for (const Slice& slice : profile.slices) {
    const uint32_t device = profile.tracks[slice.track].device;
    if (device == kNoDevice) continue;
    const uint64_t start_ns = profile.StartOf(slice);
    const uint64_t end_ns = SaturatingAdd(start_ns, profile.LengthOf(slice));
    ranges_by_device[device].push_back({.from_ns = start_ns, .until_ns = end_ns});
  }

  std::vector<DeviceBusyTime> times;
  times.reserve(ranges_by_device.size());
  for (auto& [device, ranges] : ranges_by_device) {
    times.push_back({.name = profile.devices[device].name, .busy_ns = UnionNs(ranges)});
  }
  std::ranges::sort(times, {}, &DeviceBusyTime::name);
  return times;
}

}  // namespace xprof
