#include "host/report/wait_summary.h"

#include <algorithm>
#include <map>

#include "host/report/titles.h"

namespace xprof {
namespace {

bool IsMetricOfWaits(const MetricInfo& metric) {
  return metric.role == MetricRole::kWaitTime || metric.role == MetricRole::kWaitCount ||
         metric.role == MetricRole::kPreemptionTime;
}

// Every wait ends in the C library, so it goes to the innermost function that is not system code, if any.
uint32_t WaitingFunction(const Profile& profile, const Query& query, const Sample& wait) {
  uint32_t frame = profile.stacks[wait.stack].frame;
  for (uint32_t stack = wait.stack; stack > kUnknownStack; stack = profile.stacks[stack].parent) {
    const uint32_t candidate = profile.stacks[stack].frame;
    if (IsSystemCode(profile.images[profile.frames[candidate].image].record)) continue;
    frame = candidate;
    break;
  }
  return VisibleSites(profile, query, frame).back().function;
}

}  // namespace

void AddWaitTotals(const Profile& profile, Outline& outline) {
  const MetricInfo* cpu_time = profile.CpuTime();
  if (!profile.FindMetric(MetricRole::kWaitTime) || cpu_time == nullptr) return;
  for (const MetricInfo& metric : profile.metrics) {
    if (IsMetricOfWaits(metric)) outline.AddItem(metric.name, Cell::Amount(metric.sampled, metric.unit));
  }

  const uint64_t busy_ns = std::max(cpu_time->counted, cpu_time->sampled);
  const uint64_t observed_ns = profile.UnpausedNs();
  const double percent_of_one_cpu = Cell::Share(busy_ns, observed_ns).real;
  outline.AddItem("CPU Utilization (%)", Cell::Share(busy_ns, observed_ns * profile.CpuCountOfAllHosts()));
  outline.AddDetail("Average Busy CPUs", Cell::Ratio(percent_of_one_cpu / 100));
}

void AddTopWaits(const Profile& profile, const Query& query, Outline& outline) {
  const std::optional<MetricIndex> wait_time = profile.FindMetric(MetricRole::kWaitTime);
  if (!wait_time) return;

  struct Waits {
    uint64_t time_ns = 0;
    uint64_t count = 0;
  };
  std::map<uint32_t, Waits> by_function;
  for (const Sample& sample : profile.samples) {
    if (sample.metric != *wait_time) continue;
    Waits& waits = by_function[WaitingFunction(profile, query, sample)];
    waits.time_ns += sample.weight;
    waits.count += sample.count;
  }

  std::vector<Row> rows;
  rows.reserve(by_function.size());
  for (const auto& [index, waits] : by_function) {
    const FunctionInfo& function = profile.functions[index];
    rows.push_back({.cells = {Cell::Text(function.symbol->name), Cell::Text(profile.ModuleName(function)),
                              Cell::Time(waits.time_ns), Cell::Count(waits.count)},
                    .weight = waits.time_ns});
  }
  std::ranges::stable_sort(rows, std::greater(), &Row::weight);
  rows.resize(std::min(rows.size(), kSummaryTableRows));

  std::vector<std::string> columns = {title::Of(DimensionId::kFunction), title::Of(DimensionId::kModule),
                                      TitleOf(MetricRole::kWaitTime), TitleOf(MetricRole::kWaitCount)};
  outline.AddTable("Top Waits", Table::Of(std::move(columns), std::move(rows)));
}

}  // namespace xprof
