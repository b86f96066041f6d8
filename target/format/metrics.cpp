#include "target/format/metrics.h"

#include <utility>

#include "target/base/check.h"

namespace xprof {
namespace {

constexpr RoleInfo PlainRole(MetricRole role, const char* title, Unit unit,
                             MetricKind kind = MetricKind::kOrdinary) {
  return {role, title, unit, kind, /*count_role=*/MetricRole::kOther, /*bytes_role=*/MetricRole::kOther};
}

constexpr RoleInfo CountedIn(MetricRole count_role, RoleInfo info) {
  info.count_role = count_role;
  return info;
}

constexpr RoleInfo WithBytesIn(MetricRole bytes_role, RoleInfo info) {
  info.bytes_role = bytes_role;
  return info;
}

// The only place where these columns have their titles. A new title also applies to old results.
constexpr RoleInfo kRoles[] = {
    PlainRole(MetricRole::kCpuTime, "CPU Time", Unit::kNanoseconds),
    PlainRole(MetricRole::kThreadHoldTime, "Thread Hold Time", Unit::kNanoseconds, MetricKind::kCountedOnly),
    CountedIn(MetricRole::kWaitCount, PlainRole(MetricRole::kWaitTime, "Wait Time", Unit::kNanoseconds)),
    PlainRole(MetricRole::kWaitCount, "Wait Count", Unit::kEvents),
    PlainRole(MetricRole::kPreemptionTime, "Preemption Time", Unit::kNanoseconds),
    PlainRole(MetricRole::kCallCount, "Call Count", Unit::kEvents, MetricKind::kPerFunction),
    WithBytesIn(MetricRole::kTransferBytes,
                PlainRole(MetricRole::kDeviceTime, "Device Time", Unit::kNanoseconds)),
    PlainRole(MetricRole::kTransferBytes, "Data Transferred", Unit::kBytes),
    PlainRole(MetricRole::kHostApiTime, "Host API Time", Unit::kNanoseconds),
    CountedIn(MetricRole::kTaskCount,
              PlainRole(MetricRole::kTaskTime, "Task Time", Unit::kNanoseconds, MetricKind::kSpan)),
    PlainRole(MetricRole::kTaskCount, "Task Count", Unit::kEvents, MetricKind::kSpan),
    PlainRole(MetricRole::kDeviceIdleTime, "Device Idle Time", Unit::kNanoseconds),
    PlainRole(MetricRole::kGpuActiveSamples, "GPU Active Samples", Unit::kEvents),
    PlainRole(MetricRole::kGpuStallSamples, "GPU Stall Samples", Unit::kEvents),
    PlainRole(MetricRole::kGpuActiveShare, "GPU Active", Unit::kMillionths, MetricKind::kCounter),
    PlainRole(MetricRole::kGpuStalledShare, "GPU Stalled", Unit::kMillionths, MetricKind::kCounter),
    PlainRole(MetricRole::kGpuIdleShare, "GPU Idle", Unit::kMillionths, MetricKind::kCounter),
    PlainRole(MetricRole::kGpuOccupancy, "GPU Occupancy", Unit::kMillionths, MetricKind::kCounter),
    PlainRole(MetricRole::kGpuFrequency, "GPU Frequency", Unit::kHertz, MetricKind::kCounter),
    PlainRole(MetricRole::kGpuMemoryReads, "GPU Memory Read", Unit::kBytesPerSecond, MetricKind::kCounter),
    PlainRole(MetricRole::kGpuMemoryWrites, "GPU Memory Write", Unit::kBytesPerSecond, MetricKind::kCounter),
};

const RoleInfo& KnownRole(MetricRole role) {
  const RoleInfo* info = FindRole(role);
  XPROF_CHECK(info != nullptr);
  return *info;
}

}  // namespace

const RoleInfo* FindRole(MetricRole role) {
  for (const RoleInfo& info : kRoles) {
    if (info.role == role) return &info;
  }
  return nullptr;
}

const char* TitleOf(MetricRole role) { return KnownRole(role).title; }

MetricRecord MakeMetric(MetricRole role, uint32_t id, uint64_t period) {
  const RoleInfo& info = KnownRole(role);
  MetricRecord metric;
  metric.id = id;
  metric.name = info.title;
  metric.unit = info.unit;
  metric.period = period;
  metric.kind = info.kind;
  metric.role = role;
  if (info.kind == MetricKind::kCounter) metric.aggregation = Aggregation::kMean;
  return metric;
}

MetricRecord MakeEventMetric(std::string name, uint32_t id, uint64_t period) {
  MetricRecord metric;
  metric.id = id;
  metric.name = std::move(name);
  metric.unit = Unit::kEvents;
  metric.period = period;
  metric.role = MetricRole::kEvent;
  return metric;
}

MetricRecord MakeStallReasonMetric(const std::string& reason, uint32_t id) {
  MetricRecord metric;
  metric.id = id;
  metric.name = kStallReasonPrefix + reason;
  metric.unit = Unit::kEvents;
  metric.role = MetricRole::kGpuStallReason;
  return metric;
}

void MetricIds::SkipPast(uint32_t id) {
  uint32_t highest = highest_.load();
  while (highest < id) {
    // When another thread came between, this fails and reloads `highest`.
    if (highest_.compare_exchange_weak(highest, id)) return;
  }
}

}  // namespace xprof
