// The traced launches, transfers and calls of a profile, by kind.
#pragma once

#include <vector>

#include "host/query/query.h"

namespace xprof {

struct TaskTotals {
  uint32_t labels = 0;                 // Of one of its samples.
  std::vector<uint64_t> durations_ns;  // Of each run on a device, sorted.
  uint64_t device_ns = 0;
  uint64_t queued_ns = 0;
  uint64_t bytes = 0;
  uint64_t host_ns = 0;
  uint64_t call_count = 0;
};

// The metrics that tracers record; Profile::kNoMetric where the run has none.
struct TracedMetrics {
  explicit TracedMetrics(const Profile& profile);
  void Add(const Profile& profile, const Sample& sample, size_t index, TaskTotals& totals) const;

  size_t device_time;
  size_t bytes;
  size_t host_time;
};

// The device and queue that a sample of device time ran on.
std::string QueueNameOf(const Profile& profile, const Sample& sample);

// How long at least one command was running, by device name.
std::map<std::string, uint64_t> DeviceBusyNs(const Profile& profile);

}  // namespace xprof
