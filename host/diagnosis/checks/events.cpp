// Whether the events and waits that were asked for can be trusted.
#include <fmt/format.h>

#include <algorithm>

#include "host/diagnosis/checks/checks.h"
#include "target/base/text.h"

namespace xprof {
namespace {

std::string WhyWaitsLackStacks(const Profile& profile) {
  // The kernel gives the stack of a switch only to whoever may sample the kernel. Others have to look.
  const auto is_polled = [](const StreamInfo& stream) { return !stream.description.samples_kernel; };
  if (std::ranges::any_of(profile.streams, is_polled)) {
    return ", since short waits slip between two looks. Every stack is taken as root, or after 'sudo sysctl "
           "kernel.perf_event_paranoid=1'";
  }
  return profile.LostSampleCount() > 0 ? ", since samples were lost while threads waited" : "";
}

}  // namespace

void CheckWaits(const Profile& profile, Findings& findings) {
  const size_t metric = profile.FindMetric(kWaitTimeName);
  if (metric == Profile::kNoMetric || !WereStacksCollected(profile)) return;
  uint64_t missed_ns = 0;
  for (const Sample& sample : profile.samples)
    missed_ns += sample.metric == metric && sample.end == StackEnd::kNotCollected ? sample.weight : 0;
  const double share = Percent(missed_ns, profile.metrics[metric].sampled);
  if (share < 2) return;
  findings.push_back(
      Note(fmt::format("{:.0f} % of the wait time has no stack{}.", share, WhyWaitsLackStacks(profile))));
}

void CheckEvents(const Profile& profile, Findings& findings) {
  constexpr uint64_t kTrustedNs = 100 * kMillisecond;  // Some 25 turns on the counters.
  std::vector<std::string> brief;
  std::vector<std::string> silent;
  for (const MetricInfo& metric : profile.metrics) {
    if (!metric.is_event || metric.kind == MetricKind::kCopy) continue;
    if (metric.running_ns < std::min(metric.enabled_ns, kTrustedNs)) brief.push_back(metric.name);
    if (metric.period != 0 && metric.sample_count == 0 && !metric.NeverRan())
      silent.push_back(fmt::format("{} ({} of {})", metric.name, metric.counted, metric.period));
  }
  if (!brief.empty()) {
    findings.push_back(
        Warning("The run was too short to trust these events, which took turns on the counters: " +
                Join(brief, ", ") + ". Give the app more work, or pass -allow-multiple-runs."));
  }
  if (!silent.empty() && profile.IsComplete()) {
    findings.push_back(Note("These events never reached their period, so they have no samples: " +
                            Join(silent, ", ") + ". Lower their sa=."));
  }
}

}  // namespace xprof
