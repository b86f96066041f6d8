#include "host/load/stream_tracks.h"

#include <algorithm>

namespace xprof {

// A writer repeats its tracks in each epoch, in case a chunk gets damaged.
void StreamTracks::Take(const TrackRecord& record) {
  if (tracks_.contains(record.id)) return;
  if (const std::optional<uint32_t> track = AddTrack(record)) tracks_[record.id] = *track;
}

void StreamTracks::Take(const LabelsRecord& record) {
  LabelSet set{.labels = record.labels, .device = DeviceOfTrack(record.queue_track)};
  if (set.device == kNoDevice) {
    const auto name = std::ranges::find(record.labels, std::string_view(label::kDevice), &Label::key);
    if (name != record.labels.end()) set.device = DeviceNamed(name->value);
  }
  labels_.Set(record.id, builder_.AddLabels(set));
}

std::optional<uint32_t> StreamTracks::TrackOf(uint32_t id) const {
  const auto found = tracks_.find(id);
  if (found == tracks_.end()) return std::nullopt;
  return found->second;
}

uint32_t StreamTracks::QueueNamedByLabels(const Sample& sample) {
  uint32_t device = profile_.label_sets[sample.labels].device;
  if (device == kNoDevice) device = DeviceNamed("");
  const uint32_t pid = profile_.processes[profile_.threads[sample.thread].process].pid;
  const std::string& number = profile_.LabelOf(sample.labels, label::kQueue);

  const auto [entry, is_new] = named_queues_.try_emplace({device, pid, number});
  if (is_new) entry->second = builder_.AddQueueTrack(device, number, pid);
  return entry->second;
}

// Nothing for a kind of a later version, and for a queue whose device's record is lost.
std::optional<uint32_t> StreamTracks::AddTrack(const TrackRecord& record) {
  switch (record.kind) {
    case TrackKind::kThread:
      return builder_.AddThreadTrack(threads_.ThreadOf(record.parent));
    case TrackKind::kDevice: {
      const uint32_t device = builder_.AddDevice(stream_.description.host, record.name, record.device);
      return profile_.devices[device].track;
    }
    case TrackKind::kQueue: {
      const uint32_t device = DeviceOfTrack(record.parent);
      if (device == kNoDevice) return std::nullopt;
      return builder_.AddQueueTrack(device, record.name, record.pid);
    }
  }
  return std::nullopt;
}

uint32_t StreamTracks::DeviceOfTrack(uint32_t id) const {
  const std::optional<uint32_t> track = TrackOf(id);
  return track ? profile_.tracks[*track].device : kNoDevice;
}

uint32_t StreamTracks::DeviceNamed(const std::string& runtime_name) {
  return builder_.AddDevice(stream_.description.host, runtime_name, /*identity=*/{});
}

}  // namespace xprof
