// Whether the waits have their stacks.
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "host/diagnosis/checks/checks.h"

namespace xprof {
namespace {

std::string WhyWaitsLackStacks(const Profile& profile) {
  if (std::ranges::any_of(profile.streams, &StreamInfo::IsSampledByPtrace)) {
    return ", since its threads were killed while they waited";
  }

  // The kernel gives the stack of a context switch only to whoever may sample the kernel. For other users the
  // agent polls the blocked threads.
  const auto is_polled = [](const StreamInfo& stream) { return !stream.description.samples_kernel; };
  if (std::ranges::any_of(profile.streams, is_polled)) {
    return ", since short waits slip between two looks. From Linux 4.1 on, every stack is taken as root, or "
           "after 'sudo sysctl "
           "kernel.perf_event_paranoid=1'";
  }
  return profile.LostSampleCount() > 0 ? ", since samples were lost while threads waited" : "";
}

}  // namespace

void CheckWaits(const Profile& profile, Findings& findings) {
  constexpr double kLeastPercent = 2;  // As for incomplete stacks.
  const std::optional<MetricIndex> wait_time = profile.FindMetric(MetricRole::kWaitTime);
  if (!wait_time || !WereStacksCollected(profile)) return;

  uint64_t missed_ns = 0;
  for (const Sample& sample : profile.samples) {
    if (sample.metric == *wait_time && sample.end == StackEnd::kNotCollected) missed_ns += sample.weight;
  }
  const double percent = Percent(missed_ns, profile.metrics[*wait_time].sampled);
  if (percent < kLeastPercent) return;
  findings.push_back(
      Note(fmt::format("{:.0f} % of the wait time has no stack{}.", percent, WhyWaitsLackStacks(profile))));
}

}  // namespace xprof
