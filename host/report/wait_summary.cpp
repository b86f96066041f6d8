#include "host/report/wait_summary.h"

#include <algorithm>
#include <map>

namespace xprof {

void AddWaitTotals(const Profile& profile, Outline& outline) {
  if (profile.FindMetric(kWaitTimeName) == Profile::kNoMetric || profile.CpuTime() == nullptr) return;
  for (const MetricInfo& metric : profile.metrics) {
    if (metric.name == kWaitTimeName || metric.name == kWaitCountName || metric.name == kPreemptionTimeName)
      outline.Add(1, metric.name, Cell::Amount(metric.sampled, metric.unit));
  }
  std::map<std::string, uint32_t> cpus_of_host;
  for (const StreamInfo& stream : profile.streams)
    cpus_of_host[stream.description.host] = stream.description.cpu_count;
  uint64_t cpus = 0;
  for (const auto& entry : cpus_of_host) cpus += entry.second;
  const uint64_t busy_ns = std::max(profile.CpuTime()->counted, profile.CpuTime()->sampled);
  const uint64_t sampled_ns =
      profile.ElapsedNs() - std::min(profile.ElapsedNs(), profile.streams[0].PausedNs());
  outline.Add(1, "CPU Utilization (%)", Cell::Share(busy_ns, sampled_ns * cpus));
  outline.Add(2, "Average Busy CPUs", Cell::Ratio(Cell::Share(busy_ns, sampled_ns).real / 100));
}

// Every wait ends in the C library, so these go by the app's own innermost function.
void AddTopWaits(const Profile& profile, const Query& query, Outline& outline) {
  constexpr size_t kRows = 5;
  const size_t metric = profile.FindMetric(kWaitTimeName);
  if (metric == Profile::kNoMetric) return;
  std::map<uint32_t, std::pair<uint64_t, uint64_t>> by_function;
  for (const Sample& sample : profile.samples) {
    if (sample.metric != metric) continue;
    uint32_t stack = sample.stack;
    while (stack > kUnknownStack &&
           IsSystemCode(profile.images[profile.frames[profile.stacks[stack].frame].image].record))
      stack = profile.stacks[stack].parent;
    auto& [time_ns, count] =
        by_function[VisibleSites(profile, query,
                                 profile.stacks[stack > kUnknownStack ? stack : sample.stack].frame)
                        .back()
                        .function];
    time_ns += sample.weight;
    count += sample.count;
  }
  std::vector<Row> rows;
  rows.reserve(by_function.size());
  for (const auto& [index, sums] : by_function) {
    const FunctionInfo& function = profile.functions[index];
    rows.push_back({{Cell::Text(function.symbol->name), Cell::Text(profile.ModuleName(function)),
                     Cell::Time(sums.first), Cell::Count(sums.second)},
                    0,
                    sums.first});
  }
  std::ranges::stable_sort(rows, std::greater(), &Row::weight);
  rows.resize(std::min(rows.size(), kRows));
  outline.AddTable("Top Waits",
                   Table::Of({"Function", "Module", kWaitTimeName, kWaitCountName}, std::move(rows)));
}

}  // namespace xprof
