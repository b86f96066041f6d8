// What a profile tells about its samples and slices.
#include <fmt/format.h>

#include <algorithm>

#include "host/model/arithmetic.h"
#include "host/model/profile.h"

namespace xprof {

size_t Profile::SampledCount() const {
  size_t count = 0;
  for (const MetricInfo& metric : metrics) {
    if (metric.IsSampled()) count += metric.sample_count;
  }
  return count;
}

uint64_t Profile::SampleCount() const {
  uint64_t count = 0;
  for (const MetricInfo& metric : metrics) {
    if (metric.kind != MetricKind::kSpan) count += metric.sample_count;
  }
  return count;
}

uint64_t Profile::IncompleteStackCount() const {
  uint64_t count = 0;
  for (const Sample& sample : samples) {
    if (IsIncomplete(sample.end)) count += sample.count;
  }
  return count;
}

const std::string& Profile::LabelOf(uint32_t labels, std::string_view key) const {
  static const std::string none;
  const LabelSet& set = label_sets[labels];
  const auto found = std::ranges::find(set, key, &Label::key);
  return found != set.end() ? found->value : none;
}

size_t Profile::EndOfSamples(const Slice& slice) const {
  size_t end = slice.sample + size_t{1};
  const Sample& first = SampleOf(slice);
  const RoleInfo* role = FindRole(metrics[first.metric].role);
  if (role == nullptr) return end;

  for (const MetricRole further_role : {role->count_role, role->bytes_role}) {
    if (further_role == MetricRole::kOther || end == samples.size()) continue;
    const Sample& next = samples[end];
    if (metrics[next.metric].role == further_role && next.thread == first.thread) ++end;
  }
  return end;
}

const Slice* Profile::SliceOfSample(size_t sample) const {
  const auto found = std::ranges::lower_bound(slices, sample, {}, &Slice::sample);
  return found != slices.end() && found->sample == sample ? &*found : nullptr;
}

uint64_t Profile::BytesOf(const Slice& slice) const {
  const Sample& last = samples[EndOfSamples(slice) - 1];
  return metrics[last.metric].unit == Unit::kBytes ? last.weight : 0;
}

std::optional<uint64_t> Profile::CauseTimeOf(const Slice& slice) const {
  if (slice.cause_time_ns == kNoTime) return std::nullopt;
  return StreamOf(SampleOf(slice)).ToResultClock(slice.cause_time_ns);
}

uint64_t Profile::QueuedNs(const Slice& slice) const {
  if (slice.cause_time_ns == kNoTime) return 0;
  return SaturatingSubtract(SampleOf(slice).time_ns, slice.cause_time_ns);
}

std::string Profile::QueueName(uint32_t track) const {
  const TrackInfo& queue = tracks[track];
  const std::string device = queue.device != kNoDevice ? devices[queue.device].name : kUnknownName;
  return fmt::format("{}, queue {} of process {}", device, queue.queue, queue.pid);
}

}  // namespace xprof
