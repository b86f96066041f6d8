#include "host/query/work_times.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "host/model/arithmetic.h"
#include "host/model/sides.h"
#include "host/model/time_ranges.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

// Stretches of time in any order, which may overlap.
using LooseRanges = std::vector<TimeRange>;

void AddUnpausedTimes(const StreamInfo& stream, LooseRanges& loose) {
  const TimeRanges run(
      {{stream.ToResultClock(stream.start.time_ns), stream.ToResultClock(stream.end.time_ns)}});
  const TimeRanges unpaused = run.Without(TimeRanges(stream.PausedRanges()));
  loose.insert(loose.end(), unpaused.ranges().begin(), unpaused.ranges().end());
}

// When the side's CPU time was being sampled. Empty if its samples would not tell when it worked.
std::optional<TimeRanges> ObservedTimesOf(const Profile& profile, const Side& side, MetricIndex cpu_time) {
  LooseRanges loose;
  bool samples_cpu_time = false;
  for (size_t index = 0; index < profile.streams.size(); ++index) {
    const StreamInfo& stream = profile.streams[index];
    if (!side.has_stream[index] || !stream.IsFirstRun() || stream.TotalOf(cpu_time).period == 0) continue;
    if (stream.start.unix_ns == 0) return std::nullopt;
    samples_cpu_time = true;
    AddUnpausedTimes(stream, loose);
  }
  if (!samples_cpu_time) return std::nullopt;
  return TimeRanges(std::move(loose));
}

// Timers fire a little early or late, so the stretches of one CPU overlap here and leave gaps there. Moving
// each behind the one before keeps their sum. The delay is bounded, in case that sum is more than fits.
void MoveApart(LooseRanges& loose) {
  constexpr uint64_t kLongestDelayNs = 20 * kMillisecond;
  std::ranges::sort(loose, {}, &TimeRange::until_ns);
  uint64_t free_from_ns = 0;
  for (TimeRange& range : loose) {
    const uint64_t length_ns = range.until_ns - range.from_ns;
    range.from_ns = std::clamp(free_from_ns, range.from_ns, SaturatingAdd(range.from_ns, kLongestDelayNs));
    range.until_ns = SaturatingAdd(range.from_ns, length_ns);
    free_from_ns = range.until_ns;
  }
}

// A sample stands for the time before it.
TimeRanges BusyTimesOf(const Profile& profile, bool is_on_card, MetricIndex cpu_time) {
  // A lane does one thing at a time. It is a stream's CPU, or a thread where the CPUs may not be known.
  std::map<std::pair<uint32_t, uint32_t>, LooseRanges> lanes;
  for (const Sample& sample : profile.samples) {
    const StreamInfo& stream = profile.StreamOf(sample);
    if (sample.metric != cpu_time || stream.is_on_card != is_on_card || !stream.IsFirstRun()) continue;
    const bool knows_cpus =
        stream.description.driver == kPerfEventDriverName || stream.description.cpu_count == 1;
    const uint32_t lane = knows_cpus ? sample.cpu : sample.thread;
    const uint64_t until_ns = profile.TimeOf(sample);
    lanes[{profile.threads[sample.thread].stream, lane}].push_back(
        {.from_ns = SaturatingSubtract(until_ns, sample.weight), .until_ns = until_ns});
  }

  LooseRanges loose;
  for (auto& [key, lane] : lanes) {
    MoveApart(lane);
    const TimeRanges joined(std::move(lane));
    loose.insert(loose.end(), joined.ranges().begin(), joined.ranges().end());
  }
  return TimeRanges(std::move(loose));
}

// A card's account of CPU time is read less often than samples are taken.
uint64_t ResolutionNs(const Profile& profile, MetricIndex cpu_time) {
  uint64_t longest_ns = profile.metrics[cpu_time].period;
  for (const Sample& sample : profile.samples) {
    if (sample.end == StackEnd::kNotSampled) longest_ns = std::max(longest_ns, sample.weight);
  }
  return longest_ns;
}

}  // namespace

std::optional<WorkTimes> WorkTimesOf(const Profile& profile) {
  const std::vector<Side> sides = SidesOf(profile);
  const std::optional<MetricIndex> cpu_time = profile.FindMetric(MetricRole::kCpuTime);
  if (sides.empty() || !cpu_time || profile.metrics[*cpu_time].unit != Unit::kNanoseconds) {
    return std::nullopt;
  }

  const TimeRanges whole = ChosenPartOfRun(profile);
  TimeRanges observed = whole;
  for (const Side& side : sides) {
    const std::optional<TimeRanges> of_side = ObservedTimesOf(profile, side, *cpu_time);
    if (!of_side) return std::nullopt;
    observed = observed.Within(*of_side);
  }

  const TimeRanges host = observed.Within(BusyTimesOf(profile, /*is_on_card=*/false, *cpu_time));
  const TimeRanges card = observed.Within(BusyTimesOf(profile, /*is_on_card=*/true, *cpu_time));
  WorkTimes times{.resolution_ns = ResolutionNs(profile, *cpu_time)};
  times.both_ns = host.Within(card).LengthNs();
  times.only_host_ns = host.LengthNs() - times.both_ns;
  times.only_card_ns = card.LengthNs() - times.both_ns;
  times.neither_ns = observed.LengthNs() - times.only_host_ns - times.only_card_ns - times.both_ns;
  times.unobserved_ns = whole.LengthNs() - observed.LengthNs();
  return times;
}

}  // namespace xprof
