// Loads the metrics and totals of one stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>

#include "host/model/profile_builder.h"
#include "target/base/flat_map.h"

namespace xprof {

class StreamMetrics {
 public:
  StreamMetrics(ProfileBuilder& builder, StreamInfo& stream)
      : builder_(builder), profile_(builder.profile()), stream_(stream) {}

  void Take(const MetricRecord& record);
  void Take(const TotalRecord& record);
  void Take(const FormulaRecord& record);

  // The profile's metric for a metric id of this stream. An id whose declaration is lost gets a stand-in.
  // Nothing when the profile has too many metrics.
  std::optional<MetricIndex> MetricOf(uint32_t id);
  // Likewise for a role. FindRole() must know it.
  std::optional<MetricIndex> MetricWith(MetricRole role);

  // Once the stream is read: adds its totals and its samples, which start at this index, to the metrics'
  // sums.
  void AddUp(size_t first_sample);

 private:
  void AddEscapedTime();

  ProfileBuilder& builder_;
  Profile& profile_;
  StreamInfo& stream_;
  FlatMap<MetricIndex> by_id_;  // Every sample looks here.
  std::map<MetricIndex, TotalRecord> totals_;
};

}  // namespace xprof
