// How the agent tells the recorder that the collection is paused.
#pragma once

#include <cstdint>

namespace xprof {

// The recorder drops what falls into a pause, however late it arrives. Any thread may call this, but the
// times must not go back. Pausing twice, or resuming twice, does nothing.
class PauseSink {
 public:
  virtual ~PauseSink() = default;

  virtual void Pause(uint64_t time_ns) = 0;
  virtual void Resume(uint64_t time_ns) = 0;
  // The weight that has been dropped so far for being in a pause.
  virtual uint64_t PausedWeight(uint32_t metric) = 0;
};

}  // namespace xprof
