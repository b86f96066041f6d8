#include "host/query/counters.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "host/model/arithmetic.h"

namespace xprof {
namespace {

// Each track's values are in time order. Several streams may read one device, so the stream's order will not
// do.
std::map<uint32_t, std::vector<HeldValue>> HeldValuesByTrack(const Profile& profile, MetricIndex metric) {
  std::map<uint32_t, std::vector<HeldValue>> by_track;
  for (const CounterReading& reading : profile.counters) {
    if (reading.metric != metric) continue;
    const StreamInfo& stream = profile.streams[reading.stream];
    by_track[reading.track].push_back({.from_ns = stream.ToResultClock(reading.time_ns),
                                       .until_ns = stream.ToResultClock(stream.end.time_ns),
                                       .value = static_cast<double>(reading.value)});
  }

  for (auto& [track, values] : by_track) {
    std::ranges::stable_sort(values, {}, &HeldValue::from_ns);
    for (size_t next = 1; next < values.size(); ++next) values[next - 1].until_ns = values[next].from_ns;
  }
  return by_track;
}

uint64_t HeldNsIn(const TimeRange& range, const HeldValue& held) {
  return SaturatingSubtract(std::min(held.until_ns, range.until_ns), std::max(held.from_ns, range.from_ns));
}

struct WeightedSum {
  void Add(const HeldValue& held, const TimeRange& range) {
    const auto held_ns = static_cast<double>(HeldNsIn(range, held));
    area += held.value * held_ns;
    whole_ns += held_ns;
  }

  std::optional<double> Mean() const { return whole_ns > 0 ? std::optional(area / whole_ns) : std::nullopt; }

  double area = 0;
  double whole_ns = 0;
};

double TimeWeightedMean(const std::vector<HeldValue>& values, const TimeRange& range) {
  WeightedSum sum;
  for (const HeldValue& held : values) sum.Add(held, range);
  // A reading at the very end of its stream holds for no time.
  return sum.Mean().value_or(values.back().value);
}

std::optional<double> AggregateValues(std::vector<HeldValue> values, Aggregation how,
                                      const TimeRange& range) {
  std::erase_if(values, [&](const HeldValue& held) {
    const bool holds_in_range = how != Aggregation::kSum && HeldNsIn(range, held) > 0;
    return !range.Contains(held.from_ns) && !holds_in_range;
  });
  if (values.empty()) return std::nullopt;

  switch (how) {
    case Aggregation::kSum: {
      double sum = 0;
      for (const HeldValue& held : values) sum += held.value;
      return sum;
    }
    case Aggregation::kMean:
      return TimeWeightedMean(values, range);
    case Aggregation::kMax:
      return std::ranges::max(values, {}, &HeldValue::value).value;
    case Aggregation::kLast:
      return values.back().value;
  }
  return std::nullopt;  // It is an aggregation of a later version.
}

}  // namespace

CounterHistory::CounterHistory(const Profile& profile, MetricIndex metric)
    : by_track_(HeldValuesByTrack(profile, metric)) {}

std::optional<double> CounterHistory::MeanOver(uint32_t track, const std::vector<TimeRange>& ranges) const {
  const auto found = by_track_.find(track);
  if (found == by_track_.end()) return std::nullopt;
  const std::vector<HeldValue>& values = found->second;

  WeightedSum sum;
  for (const TimeRange& range : ranges) {
    auto held = std::ranges::upper_bound(values, range.from_ns, {}, &HeldValue::until_ns);
    for (; held != values.end() && held->from_ns < range.until_ns; ++held) sum.Add(*held, range);
  }
  return sum.Mean();
}

std::map<uint32_t, double> AggregateCounter(const Profile& profile, MetricIndex metric) {
  const Aggregation how = profile.metrics[metric].aggregation;
  std::map<uint32_t, double> by_track;
  for (auto& [track, values] : HeldValuesByTrack(profile, metric)) {
    const std::optional<double> value = AggregateValues(std::move(values), how, profile.time_range);
    if (value) by_track[track] = *value;
  }
  return by_track;
}

}  // namespace xprof
