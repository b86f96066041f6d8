#include "host/query/device_tasks.h"

#include <algorithm>

#include "target/inject/abi/trace.h"

namespace xprof {

TracedMetrics::TracedMetrics(const Profile& profile)
    : device_time(profile.FindMetric(kDeviceTimeName)),
      bytes(profile.FindMetric(kTransferBytesName)),
      host_time(profile.FindMetric(kHostApiTimeName)) {}

void TracedMetrics::Add(const Profile& profile, const Sample& sample, size_t index,
                        TaskTotals& totals) const {
  totals.labels = sample.labels;
  if (sample.metric == device_time) {
    totals.durations_ns.push_back(sample.weight);
    totals.device_ns += sample.weight;
    totals.queued_ns += profile.delays_ns.At(index);
  } else if (sample.metric == bytes) {
    totals.bytes += sample.weight;
  } else if (sample.metric == host_time) {
    totals.host_ns += sample.weight;
    ++totals.call_count;
  }
}

std::string QueueNameOf(const Profile& profile, const Sample& sample) {
  const ThreadInfo& thread = profile.threads[sample.thread];
  return profile.LabelOf(sample.labels, "device") + ", queue " + profile.LabelOf(sample.labels, "queue") +
         " of process " + std::to_string(profile.processes[thread.process].pid);
}

std::map<std::string, uint64_t> DeviceBusyNs(const Profile& profile) {
  const size_t metric = profile.FindMetric(kDeviceTimeName);
  std::map<std::string, std::vector<std::pair<uint64_t, uint64_t>>> spans;
  for (const Sample& sample : profile.samples) {
    if (sample.metric == metric)
      spans[profile.LabelOf(sample.labels, "device")].emplace_back(sample.time_ns,
                                                                   sample.time_ns + sample.weight);
  }
  std::map<std::string, uint64_t> busy;
  for (auto& [device, list] : spans) {
    std::ranges::sort(list);
    uint64_t covered_to = 0;
    uint64_t& total = busy[device];
    for (const auto& [start, end] : list) {
      total += std::max(end, covered_to) - std::max(start, covered_to);
      covered_to = std::max(end, covered_to);
    }
  }
  return busy;
}

}  // namespace xprof
