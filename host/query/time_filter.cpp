#include "host/query/time_filter.h"

#include <algorithm>
#include <vector>

#include "host/model/arithmetic.h"

namespace xprof {
namespace {

// A part of a slice, measured from the slice's start.
struct SlicePart {
  uint64_t from_ns = 0;
  uint64_t until_ns = 0;
  uint64_t whole_ns = 0;
};

// Rounds each edge on its own, so that the parts on both sides of one add up to the whole.
uint64_t ShareOfBytes(uint64_t bytes, const SlicePart& part) {
  const auto bytes_up_to = [&](uint64_t ns) {
    if (ns == part.whole_ns) return bytes;
    const long double share = static_cast<long double>(ns) / static_cast<long double>(part.whole_ns);
    return static_cast<uint64_t>(static_cast<long double>(bytes) * share);
  };
  return bytes_up_to(part.until_ns) - bytes_up_to(part.from_ns);
}

void LowerWeight(Sample& sample, uint64_t weight, MetricInfo& metric) {
  const uint64_t removed = sample.weight - weight;
  sample.weight = weight;
  metric.sampled -= removed;
  metric.counted = SaturatingSubtract(metric.counted, removed);
}

void CutSlice(Profile& profile, Slice& slice, const SlicePart& part) {
  const size_t end = profile.EndOfSamples(slice);
  for (size_t index = slice.sample; index < end; ++index) {
    Sample& sample = profile.samples[index];
    MetricInfo& metric = profile.metrics[sample.metric];
    sample.time_ns += part.from_ns;
    if (index == slice.sample) {
      LowerWeight(sample, part.until_ns - part.from_ns, metric);
    } else if (metric.unit == Unit::kBytes) {
      LowerWeight(sample, ShareOfBytes(sample.weight, part), metric);
    }
  }

  // The call that caused the slice, and its time in the queue, lie before its start.
  if (part.from_ns > 0) slice.cause_time_ns = kNoTime;
}

}  // namespace

void CutSlicesToTimeRange(Profile& profile) {
  std::vector<TimeRange> on_own_clocks;  // For each stream.
  on_own_clocks.reserve(profile.streams.size());
  for (const StreamInfo& stream : profile.streams) {
    on_own_clocks.push_back({.from_ns = stream.FromResultClock(profile.time_range.from_ns),
                             .until_ns = stream.FromResultClock(profile.time_range.until_ns)});
  }

  for (Slice& slice : profile.slices) {
    const Sample& first = profile.SampleOf(slice);
    const auto [from_ns, until_ns] = on_own_clocks[profile.threads[first.thread].stream];

    const SlicePart inside{.from_ns = SaturatingSubtract(from_ns, first.time_ns),
                           .until_ns = std::min(first.weight, SaturatingSubtract(until_ns, first.time_ns)),
                           .whole_ns = first.weight};
    const bool is_outside = inside.from_ns >= inside.until_ns;
    const bool is_all_inside = inside.from_ns == 0 && inside.until_ns == inside.whole_ns;
    if (!is_outside && !is_all_inside) CutSlice(profile, slice, inside);
  }
}

}  // namespace xprof
