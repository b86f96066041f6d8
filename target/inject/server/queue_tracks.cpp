#include "target/inject/server/queue_tracks.h"

namespace xprof {

uint32_t QueueTracks::TrackOf(pid_t pid, const QueueDescription& queue) {
  QueueKey shared_key;
  shared_key.device_track = TrackOfDevice(queue.device);
  QueueKey own_key = shared_key;
  own_key.pid = pid;
  own_key.number = queue.number;

  const bool has_own_track = queue_tracks_.size() < kMaxQueueTracks || queue_tracks_.count(own_key) != 0;
  if (!has_own_track) return FindOrAddQueueTrack(shared_key, "various");
  return FindOrAddQueueTrack(own_key, std::to_string(queue.number));
}

uint32_t QueueTracks::TrackOfDevice(const DeviceDescription& device) {
  std::string key;
  FieldWriter(key).Put(device);
  const auto known = device_tracks_.find(key);
  if (known != device_tracks_.end()) return known->second;

  TrackRecord track;
  track.kind = TrackKind::kDevice;
  track.name = device.name;
  track.device = device.identity;
  const uint32_t id = sink_.AddTrack(track);
  device_tracks_[key] = id;
  return id;
}

uint32_t QueueTracks::FindOrAddQueueTrack(const QueueKey& key, const std::string& name) {
  const auto known = queue_tracks_.find(key);
  if (known != queue_tracks_.end()) return known->second;

  TrackRecord track;
  track.kind = TrackKind::kQueue;
  track.parent = key.device_track;
  track.name = name;
  track.pid = static_cast<uint32_t>(key.pid);
  const uint32_t id = sink_.AddTrack(track);
  queue_tracks_[key] = id;
  return id;
}

}  // namespace xprof
