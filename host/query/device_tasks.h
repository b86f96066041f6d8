// What devices did. A computing task is a kernel, a kind of transfer, or another call of a device API.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "host/query/query.h"

namespace xprof {

struct TaskTotals {
  size_t RunCount() const { return durations_ns.size() + untimed_count; }

  uint32_t labels = kNoLabels;         // Of one of its samples.
  std::vector<uint64_t> durations_ns;  // Of each time that it ran on a device, shortest first.
  size_t untimed_count = 0;            // Of the times that it ran and has no duration.
  uint64_t device_ns = 0;
  uint64_t queued_ns = 0;  // From each call to the start of its work on the device.
  uint64_t bytes = 0;
  uint64_t host_ns = 0;  // Inside its API calls.
  uint64_t call_count = 0;
  std::map<MetricIndex, uint64_t> gpu_samples;  // By metric.
  std::vector<TimeRange> runs;                  // On the result's clock. They are kept only beside counters.
};

struct ComputingTask {
  std::vector<Cell> keys;  // One for each dimension of the grouping.
  TaskTotals totals;
};

// The longest on a device comes first. A call that starts no work there has no durations.
std::vector<ComputingTask> GroupComputingTasks(const Profile& profile, const Query& query,
                                               const std::vector<const Dimension*>& grouping);

// Of all the computing tasks of this name, whatever their build, work size and device.
TaskTotals TotalsOfComputingTask(const Profile& profile, std::string_view name);

}  // namespace xprof
