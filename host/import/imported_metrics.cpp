#include "host/import/imported_metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>

namespace xprof {
namespace {

std::string NameOfEvent(const RecordedEvent& event) {
  // What perf calls the kernel's generic events, by their `config`.
  constexpr std::array kHardwareNames{"cycles",       "instructions", "cache-references",
                                      "cache-misses", "branches",     "branch-misses"};
  constexpr std::array kSoftwareNames{"cpu-clock", "task-clock", "page-faults", "context-switches",
                                      "cpu-migrations"};

  if (!event.name.empty()) return event.name;
  const perf::Attr& attr = event.attr;
  if (attr.type == perf::kTypeHardware && attr.config < kHardwareNames.size())
    return kHardwareNames[attr.config];
  if (attr.type == perf::kTypeSoftware && attr.config < kSoftwareNames.size())
    return kSoftwareNames[attr.config];
  return fmt::format("event-{}-{:#x}", attr.type, attr.config);
}

bool IsSoftwareEvent(const RecordedEvent& event, perf::SoftwareEvent which) {
  return event.attr.type == perf::kTypeSoftware && event.attr.config == which;
}

// Other types, such as tracepoints and AMD's instruction sampling, give exact addresses.
bool IsImpreciseCounter(const RecordedEvent& event) {
  const uint32_t type = event.attr.type;
  const bool is_counter =
      type == perf::kTypeHardware || type == perf::kTypeHardwareCache || type == perf::kTypeRaw;
  return is_counter && (event.attr.flags & perf::kPreciseMask) == 0;
}

}  // namespace

ImportedMetrics::ImportedMetrics(const std::vector<RecordedEvent>& events, MetricIds& ids) {
  bool has_cpu_time = false;
  std::set<std::string> names;
  for (const RecordedEvent& event : events) {
    if (IsSoftwareEvent(event, perf::kDummy)) continue;
    MetricRecord& metric = sums_[&event].metric;

    const bool is_clock = IsSoftwareEvent(event, perf::kCpuClock) || IsSoftwareEvent(event, perf::kTaskClock);
    if (is_clock && !has_cpu_time) {
      has_cpu_time = true;
      metric = MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric);
      continue;
    }

    // An event that is recorded twice gets its place in the list, so that the two are not added up.
    metric = MakeEventMetric(NameOfEvent(event), ids.Next());
    metric.is_imprecise = is_clock || IsImpreciseCounter(event);
    const bool is_new_name = names.insert(metric.name).second;
    if (!is_new_name) metric.name += fmt::format("#{}", sums_.size());
  }
}

std::optional<uint32_t> ImportedMetrics::CountSample(const RecordedEvent* event, uint64_t weight) {
  const auto found = sums_.find(event);
  if (found == sums_.end()) return std::nullopt;
  Sums& sums = found->second;
  sums.weight += weight;
  ++sums.sample_count;
  return sums.metric.id;
}

std::vector<MetricRecord> ImportedMetrics::Metrics() const {
  std::vector<MetricRecord> metrics;
  for (const auto& [event, sums] : sums_) {
    // A period of zero would say that the metric is not sampled.
    const uint64_t mean_weight = sums.sample_count > 0 ? sums.weight / sums.sample_count : 0;
    metrics.push_back(sums.metric);
    metrics.back().period = std::max<uint64_t>(mean_weight, 1);
  }
  return metrics;
}

std::vector<TotalRecord> ImportedMetrics::Totals() const {
  std::vector<TotalRecord> totals;
  totals.reserve(sums_.size());
  for (const auto& [event, sums] : sums_) totals.push_back({.metric = sums.metric.id, .total = sums.weight});
  return totals;
}

}  // namespace xprof
