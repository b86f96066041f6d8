#include "host/query/counters.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "host/model/arithmetic.h"

namespace xprof {
namespace {

// A reading, and the time in which it holds on the result's clock.
struct HeldValue {
  uint64_t from_ns = 0;
  uint64_t until_ns = 0;
  double value = 0;
};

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

double TimeWeightedMean(const std::vector<HeldValue>& values, const TimeRange& range) {
  double area = 0;
  double whole_ns = 0;
  for (const HeldValue& held : values) {
    const auto held_ns = static_cast<double>(HeldNsIn(range, held));
    area += held.value * held_ns;
    whole_ns += held_ns;
  }
  // A reading at the very end of its stream holds for no time.
  return whole_ns > 0 ? area / whole_ns : values.back().value;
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
