#include "host/query/default_metric.h"

#include <algorithm>
#include <string_view>
#include <vector>

namespace xprof {
namespace {

// On a hybrid CPU, perf makes cpu_atom/cycles/ and cpu_core/cycles/ out of one event.
bool AreOneEventOnTwoPmus(std::string_view first, std::string_view second) {
  const size_t first_slash = first.find('/');
  const size_t second_slash = second.find('/');
  if (first_slash == std::string_view::npos || second_slash == std::string_view::npos) return false;

  const bool has_pmu_in_front = first.starts_with("cpu_") || first.starts_with("armv");
  return has_pmu_in_front && first.substr(first_slash) == second.substr(second_slash);
}

}  // namespace

size_t DefaultMetric(const Profile& profile) {
  const std::vector<MetricInfo>& metrics = profile.metrics;
  const auto first = std::ranges::find_if(metrics, &MetricInfo::HasColumn);
  if (first == metrics.end()) return 0;

  auto chosen = first;
  for (auto other = first + 1; other != metrics.end(); ++other) {
    // Waits and device time are traced, and would be taken for CPU time where a report has no headers.
    if (!other->IsSampled() || !other->HasColumn() || !other->had_samples) continue;
    const bool is_busier_twin =
        AreOneEventOnTwoPmus(chosen->name, other->name) && other->sample_count > chosen->sample_count;
    if (!chosen->had_samples || is_busier_twin) chosen = other;
  }
  return static_cast<size_t>(chosen - metrics.begin());
}

}  // namespace xprof
