#include "host/load/version_1.h"

#include <algorithm>
#include <optional>
#include <string_view>

namespace xprof {
namespace {

struct Version1Name {
  std::string_view name;
  MetricRole role;
};

// These are what old results hold, and not the titles of columns. They never change.
constexpr Version1Name kVersion1Names[] = {
    {"CPU Time", MetricRole::kCpuTime},
    {"Thread Hold Time", MetricRole::kThreadHoldTime},
    {"Wait Time", MetricRole::kWaitTime},
    {"Wait Count", MetricRole::kWaitCount},
    {"Preemption Time", MetricRole::kPreemptionTime},
    {"Call Count", MetricRole::kCallCount},
    {"Device Time", MetricRole::kDeviceTime},
    {"Data Transferred", MetricRole::kTransferBytes},
    {"Host API Time", MetricRole::kHostApiTime},
    {"Task Time", MetricRole::kTaskTime},
    {"Task Count", MetricRole::kTaskCount},
};

constexpr MetricRole kVersion1SliceRoles[] = {MetricRole::kWaitTime, MetricRole::kPreemptionTime,
                                              MetricRole::kDeviceTime, MetricRole::kHostApiTime,
                                              MetricRole::kTaskTime};

}  // namespace

// The field of the role was a flag for events, and kEvent has that flag's value.
MetricRecord ConvertVersion1Metric(MetricRecord metric) {
  if (metric.IsEvent()) return metric;
  const auto* found = std::ranges::find(kVersion1Names, metric.name, &Version1Name::name);
  if (found != std::end(kVersion1Names)) metric.role = found->role;
  return metric;
}

// The sample of a slice's count or bytes was written right after that of its length. That is also where the
// model keeps it, so it needs no conversion.
void ConvertVersion1Sample(const Version1SampleRecord& record, StreamTimeline& timeline) {
  const std::optional<Sample> sample = timeline.Resolve(record);
  if (!sample) return;

  const bool is_slice = std::ranges::count(kVersion1SliceRoles, timeline.RoleOf(*sample)) > 0;
  if (is_slice) {
    timeline.AddSlice(*sample, kOwnThreadTrack, record.since_cause_ns);
  } else {
    timeline.AddSample(*sample);
  }
}

}  // namespace xprof
