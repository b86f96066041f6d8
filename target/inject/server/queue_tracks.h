// Declares the tracks of devices and their queues, each once.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "target/inject/abi/requests.h"
#include "target/record/trace_sink.h"

namespace xprof {

// A device has one track, whichever processes use it. A queue belongs to one process. It belongs to the
// tracer server's thread.
class QueueTracks {
 public:
  // Every epoch of the stream repeats all tracks, so their number needs a bound. A Level Zero app may make a
  // command list for each batch of work.
  static constexpr size_t kMaxQueueTracks = 10000;

  explicit QueueTracks(TraceSink& sink) : sink_(sink) {}

  // Beyond the bound, all further queues of a device share one track.
  uint32_t TrackOf(pid_t pid, const QueueDescription& queue);
  uint32_t TrackOfDevice(const DeviceDescription& device);

 private:
  struct QueueKey {
    bool operator<(const QueueKey& other) const {
      return std::tie(device_track, pid, number) < std::tie(other.device_track, other.pid, other.number);
    }

    uint32_t device_track = 0;
    pid_t pid = 0;  // Zero for the shared track, like the next.
    uint64_t number = 0;
  };

  uint32_t FindOrAddQueueTrack(const QueueKey& key, const std::string& name);

  TraceSink& sink_;
  std::map<std::string, uint32_t> device_tracks_;  // By the encoded description.
  std::map<QueueKey, uint32_t> queue_tracks_;
};

}  // namespace xprof
