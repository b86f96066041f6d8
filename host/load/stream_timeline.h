// Loads the samples, slices and counters of one stream. Nearly all records are these, so this is the hot
// path.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "host/load/stream_code.h"
#include "host/load/stream_metrics.h"
#include "host/load/stream_threads.h"
#include "host/load/stream_tracks.h"
#include "host/model/profile_builder.h"
#include "target/base/flat_map.h"

namespace xprof {

// What the ids of one stream stand for in the profile.
struct StreamIds {
  StreamIds(ProfileBuilder& builder, uint32_t stream)
      : code(builder),
        threads(builder.profile(), stream),
        metrics(builder, builder.profile().streams[stream]),
        tracks(builder, builder.profile().streams[stream], threads) {}

  StreamCode code;
  StreamThreads threads;
  StreamMetrics metrics;
  StreamTracks tracks;
};

class StreamTimeline {
 public:
  StreamTimeline(ProfileBuilder& builder, uint32_t stream, StreamIds& ids, Detail detail)
      : builder_(builder), profile_(builder.profile()), stream_(stream), ids_(ids), detail_(detail) {}

  // Time steps start from zero in each chunk.
  void StartChunk() { time_ns_ = 0; }
  void Take(const SampleRecord& record);
  void Take(const SliceRecord& record);
  void Take(const CounterRecord& record);

  // The steps of the above, which the conversion of version 1 combines in another way.

  // Advances the time, and turns ids into indexes. Nothing, and one more malformed record, for a bad metric.
  std::optional<Sample> Resolve(const SampleRecord& record);
  void AddSample(const Sample& sample);
  // The sample has the slice's start and length. `track_id` is the stream's. Returns whether the slice was
  // kept as such, and does not merely count through its sample.
  bool AddSlice(const Sample& sample, uint32_t track_id, uint64_t since_cause_ns);

  MetricRole RoleOf(const Sample& sample) const { return profile_.metrics[sample.metric].role; }

 private:
  void AddFurtherSample(Sample sample, MetricRole role, uint64_t weight, bool is_slice_kept);
  bool AddToSum(const Sample& sample);
  void CountMalformed() { ++profile_.streams[stream_].malformed_records; }

  ProfileBuilder& builder_;
  Profile& profile_;
  const uint32_t stream_;
  StreamIds& ids_;
  const Detail detail_;
  uint64_t time_ns_ = 0;
  std::vector<FlatMap<uint32_t>> sums_;  // The index of the summing sample, by metric, then stack and thread.
};

}  // namespace xprof
