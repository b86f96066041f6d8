#include "host/advice/time_use.h"

#include <algorithm>

#include "host/model/arithmetic.h"

namespace xprof {
namespace {

// At most. The program must not be blamed for that time.
uint64_t NsHeldByProfiler(const Profile& profile, const StreamInfo& stream) {
  uint64_t held_ns = 0;
  for (const TrialBuildRecord& trial : stream.trial_builds)
    held_ns += SaturatingSubtract(trial.end_ns, trial.start_ns);
  if (const std::optional<MetricIndex> hold_time = profile.FindMetric(MetricRole::kThreadHoldTime)) {
    held_ns += stream.TotalOf(*hold_time).counted;
  }

  // A driver's stops are not timed, but each costs the thread system time. Measured on a loop of system
  // calls, the thread stood still for up to four times as long.
  constexpr uint64_t kMostStopsPerSystemTime = 10;
  if (stream.IsSampledByStops() && stream.exit) held_ns += kMostStopsPerSystemTime * stream.exit->system_ns;
  return held_ns;
}

std::optional<Concurrency> MeasureConcurrency(const Profile& profile, MetricIndex cpu_time) {
  const uint64_t observed_ns = profile.UnpausedNs();
  const auto has_exclusions = [](const StreamInfo& stream) { return stream.description.has_exclusions; };
  const bool lacks_cpu_time = profile.is_filtered || std::ranges::any_of(profile.streams, has_exclusions);
  // A result that broke off may have lost its totals.
  if (lacks_cpu_time || observed_ns == 0 || !profile.IsComplete()) return std::nullopt;

  Concurrency concurrency{.core_count = profile.CpuCountOfAllHosts()};
  uint64_t all_busy_ns = 0;
  for (const StreamInfo& stream : profile.streams) {
    if (!stream.IsFirstRun()) continue;
    const StreamTotal total = stream.TotalOf(cpu_time);
    const uint64_t busy_ns = std::max(total.counted, total.sampled);
    all_busy_ns += busy_ns;
    concurrency.not_running_ns +=
        SaturatingSubtract(ObservedNs(stream), busy_ns + NsHeldByProfiler(profile, stream));
  }
  concurrency.cores_used = static_cast<double>(all_busy_ns) / static_cast<double>(observed_ns);
  return concurrency;
}

}  // namespace

uint64_t TimeUse::WholeNs() const {
  if (profile.is_filtered) return sampled_ns;
  return sampled_ns + profile.UnsampledCpuNs() + (concurrency ? concurrency->not_running_ns : 0);
}

std::optional<TimeUse> MeasureTimeUse(const Profile& profile) {
  const std::optional<MetricIndex> cpu_time = profile.FindMetric(MetricRole::kCpuTime);
  if (!cpu_time) return std::nullopt;
  const MetricInfo& metric = profile.metrics[*cpu_time];
  if (!metric.IsSampled() || metric.unit != Unit::kNanoseconds) return std::nullopt;

  TimeUse use{.profile = profile,
              .activities = ActivityOfStacks(profile),
              .cpu_ns = std::vector<uint64_t>(profile.stacks.size()),
              .concurrency = MeasureConcurrency(profile, *cpu_time)};
  for (const Sample& sample : profile.samples) {
    // Time that a card only accounted for has no stack to tell what it was.
    if (sample.metric != *cpu_time || sample.end == StackEnd::kNotSampled) continue;
    const uint32_t stack = profile.WholeStackOf(sample);
    use.cpu_ns[stack] += sample.weight;
    use.activity_ns[static_cast<size_t>(use.activities[stack].activity)] += sample.weight;
    use.sampled_ns += sample.weight;
  }
  return use;
}

uint64_t ObservedNs(const StreamInfo& stream) {
  if (!stream.IsFirstRun() || stream.description.is_offload_target) return 0;
  return SaturatingSubtract(stream.ElapsedNs(), stream.PausedNs());
}

}  // namespace xprof
