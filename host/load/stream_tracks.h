// Loads the tracks of one stream, and its label sets, which may refer to them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>

#include "host/load/id_table.h"
#include "host/load/stream_threads.h"
#include "host/model/profile_builder.h"

namespace xprof {

class StreamTracks {
 public:
  StreamTracks(ProfileBuilder& builder, const StreamInfo& stream, StreamThreads& threads)
      : builder_(builder), profile_(builder.profile()), stream_(stream), threads_(threads) {}

  void StartEpoch() { labels_.Clear(); }
  void Take(const TrackRecord& record);
  void Take(const LabelsRecord& record);

  // The profile's label set for an id of this epoch. It is the empty one if the definition is lost.
  uint32_t LabelsOf(uint32_t id) const { return labels_.Get(id, kNoLabels); }
  // The profile's track for a track id of this stream.
  std::optional<uint32_t> TrackOf(uint32_t id) const;
  // For device work that has no track record: the queue that the sample's labels name. Labels give only a
  // device's name, so equal devices of one host are taken for one.
  uint32_t QueueNamedByLabels(const Sample& sample);

 private:
  std::optional<uint32_t> AddTrack(const TrackRecord& record);
  uint32_t DeviceOfTrack(uint32_t id) const;
  uint32_t DeviceNamed(const std::string& runtime_name);

  ProfileBuilder& builder_;
  Profile& profile_;
  const StreamInfo& stream_;
  StreamThreads& threads_;
  IdTable labels_;
  std::unordered_map<uint32_t, uint32_t> tracks_;
  // The key is a queue's device, pid and number.
  std::map<std::tuple<uint32_t, uint32_t, std::string>, uint32_t> named_queues_;
};

}  // namespace xprof
