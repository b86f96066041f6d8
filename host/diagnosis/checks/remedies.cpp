// The remedies that several checks offer. Each depends on what took the samples.
#include <algorithm>

#include "host/diagnosis/checks/checks.h"

namespace xprof {
namespace {

// A CPU timer fires on the kernel's tick, which is this long at most.
constexpr uint64_t kLongestTickNs = 10 * kMillisecond;

bool SamplesCpuClock(const Profile& profile) {
  const MetricInfo* cpu = profile.CpuTime();
  return cpu != nullptr && cpu->IsSampled();
}

bool HasMostlyWaits(const Profile& profile) {
  uint64_t wait_count = 0;
  for (const MetricInfo& metric : profile.metrics) {
    const bool is_wait = metric.role == MetricRole::kWaitTime || metric.role == MetricRole::kPreemptionTime;
    if (is_wait) wait_count += metric.sample_count;
  }
  return wait_count > profile.SampledCount();
}

}  // namespace

bool WereStacksCollected(const Profile& profile) {
  return std::ranges::any_of(profile.samples, [](const Sample& sample) {
    return sample.end != StackEnd::kNotCollected && sample.end != StackEnd::kKernelOnly &&
           sample.end != StackEnd::kNotSampled;
  });
}

std::string HowToRecordLess(const Profile& profile) {
  if (profile.IsImport() || !HasMostlyWaits(profile)) return HowToSampleLess(profile);
  const std::string cause = "Most samples are of waits, whatever the interval: ";
  if (WereStacksCollected(profile)) return cause + "-knob enable-stack-collection=false makes them small";
  return cause + "-collect hotspots leaves them out";
}

std::string HowToSampleLess(const Profile& profile) {
  if (profile.IsImport()) return "Record with a lower 'perf record -F'";
  return SamplesCpuClock(profile) ? "Raise -knob sampling-interval" : "Raise the events' sa=";
}

std::string HowToSampleMore(const Profile& profile) {
  if (profile.IsImport()) return "Record with a higher 'perf record -F'";
  if (!SamplesCpuClock(profile)) return "Lower the event's sa=";
  const bool is_bound_by_tick = std::ranges::any_of(profile.streams, &StreamInfo::IsSampledByPtrace) &&
                                profile.CpuTime()->period <= kLongestTickNs;
  return is_bound_by_tick ? "" : "Lower -knob sampling-interval";
}

}  // namespace xprof
