#include "host/query/device_tasks.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "host/model/arithmetic.h"
#include "host/model/device_activity.h"

namespace xprof {
namespace {

void AddRun(const Profile& profile, size_t index, TaskTotals& totals) {
  const Sample& sample = profile.samples[index];
  if (IsUntimed(profile, sample)) {
    ++totals.untimed_count;
    return;
  }

  totals.durations_ns.push_back(sample.weight);
  totals.device_ns += sample.weight;
  if (const Slice* slice = profile.SliceOfSample(index)) totals.queued_ns += profile.QueuedNs(*slice);
  if (profile.counters.empty()) return;
  const uint64_t start_ns = profile.TimeOf(sample);
  totals.runs.push_back({start_ns, SaturatingAdd(start_ns, sample.weight)});
}

void AddToTaskTotals(const Profile& profile, size_t index, TaskTotals& totals) {
  const Sample& sample = profile.samples[index];
  const MetricInfo& metric = profile.metrics[sample.metric];
  if (metric.IsOfGpuInstructions()) {
    totals.gpu_samples[sample.metric] += sample.weight;
    // The labels of a launch tell more.
    if (totals.labels == kNoLabels) totals.labels = sample.labels;
    return;
  }

  totals.labels = sample.labels;
  switch (metric.role) {
    case MetricRole::kDeviceTime:
      AddRun(profile, index, totals);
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

}  // namespace xprof
