#include "host/load/stream_timeline.h"

#include "host/model/arithmetic.h"

namespace xprof {

void StreamTimeline::Take(const SampleRecord& record) {
  if (const std::optional<Sample> sample = Resolve(record)) AddSample(*sample);
}

void StreamTimeline::Take(const SliceRecord& record) {
  const std::optional<Sample> sample = Resolve({.time_step_ns = record.time_step_ns,
                                                .stack = record.stack,
                                                .thread = record.thread,
                                                .cpu = record.cpu,
                                                .metric = record.metric,
                                                .weight = record.length_ns,
                                                .end = record.end,
                                                .labels = record.labels});
  if (!sample) return;
  const bool is_kept = AddSlice(*sample, record.track, record.since_cause_ns);

  const RoleInfo* role = FindRole(RoleOf(*sample));
  if (role == nullptr) return;
  AddFurtherSample(*sample, role->count_role, /*weight=*/1, is_kept);
  if (record.bytes != 0) AddFurtherSample(*sample, role->bytes_role, record.bytes, is_kept);
}

void StreamTimeline::Take(const CounterRecord& record) {
  time_ns_ += static_cast<uint64_t>(record.time_step_ns);
  const std::optional<MetricIndex> metric = ids_.metrics.MetricOf(record.metric);
  const std::optional<uint32_t> track = ids_.tracks.TrackOf(record.track);
  if (!metric || !track || profile_.metrics[*metric].kind != MetricKind::kCounter) {
    CountMalformed();
    return;
  }
  profile_.counters.push_back(
      {.time_ns = time_ns_, .value = record.value, .stream = stream_, .track = *track, .metric = *metric});
}

std::optional<Sample> StreamTimeline::Resolve(const SampleRecord& record) {
  time_ns_ += static_cast<uint64_t>(record.time_step_ns);
  const std::optional<MetricIndex> metric = ids_.metrics.MetricOf(record.metric);
  if (!metric || profile_.metrics[*metric].kind == MetricKind::kCounter) {
    CountMalformed();
    return std::nullopt;
  }

  // Every sample has at least one frame, so the root itself is not a valid stack.
  const uint32_t stack = record.stack == kRootStack ? kUnknownStack : ids_.code.StackOf(record.stack);
  const bool has_known_end = static_cast<size_t>(record.end) < kStackEndCount;
  const bool is_sound = has_known_end && !ids_.code.IsDamaged(stack);
  return Sample{.time_ns = time_ns_,
                .weight = record.weight,
                .stack = stack,
                .thread = ids_.threads.ThreadOf(record.thread),
                .labels = ids_.tracks.LabelsOf(record.labels),
                .cpu = static_cast<uint16_t>(record.cpu),
                .metric = *metric,
                .end = is_sound ? record.end : StackEnd::kDamaged,
                .count = record.end == StackEnd::kNotSampled ? 0U : 1U};
}

void StreamTimeline::AddSample(const Sample& sample) {
  // Generated code is named by the time of each sample, which a sum would lose.
  const bool may_sum =
      detail_ == Detail::kSums && sample.labels == kNoLabels && !ids_.code.has_anonymous_frames();
  if (may_sum && AddToSum(sample)) return;
  profile_.samples.push_back(sample);
}

bool StreamTimeline::AddSlice(const Sample& sample, uint32_t track_id, uint64_t since_cause_ns) {
  std::optional<uint32_t> track;
  if (track_id != kOwnThreadTrack) track = ids_.tracks.TrackOf(track_id);
  if (!track && RoleOf(sample) == MetricRole::kDeviceTime) track = ids_.tracks.QueueNamedByLabels(sample);

  const bool is_on_device = track && profile_.tracks[*track].device != kNoDevice;
  if (detail_ == Detail::kSums && !is_on_device) {
    AddSample(sample);
    return false;
  }

  Slice slice{.sample = NextIndex(profile_.samples)};
  slice.track = track ? *track : builder_.AddThreadTrack(sample.thread);
  if (is_on_device) slice.cause_time_ns = SaturatingSubtract(sample.time_ns, since_cause_ns);
  profile_.slices.push_back(slice);
  profile_.samples.push_back(sample);
  return true;
}

// Adds the sample for a slice's count or bytes, if its role has one.
void StreamTimeline::AddFurtherSample(Sample sample, MetricRole role, uint64_t weight, bool is_slice_kept) {
  if (role == MetricRole::kOther) return;
  const std::optional<MetricIndex> metric = ids_.metrics.MetricWith(role);
  if (!metric) {
    CountMalformed();
    return;
  }

  sample.metric = *metric;
  sample.weight = weight;
  if (is_slice_kept) {
    profile_.samples.push_back(sample);  // It must follow the slice's first sample, so it joins no sum.
  } else {
    AddSample(sample);
  }
}

// False if the caller has to add the sample itself. The first one of its kind then becomes the sum.
bool StreamTimeline::AddToSum(const Sample& sample) {
  if (sample.metric >= sums_.size()) sums_.resize(sample.metric + size_t{1});
  const auto [index, is_first] = sums_[sample.metric].Insert(PairKey(sample.stack, sample.thread));
  if (is_first) {
    index = NextIndex(profile_.samples);
    return false;
  }

  Sample& sum = profile_.samples[index];
  if (sum.end != sample.end || sum.count == UINT32_MAX) return false;
  sum.weight += sample.weight;
  sum.count += sample.count;
  return true;
}

}  // namespace xprof
