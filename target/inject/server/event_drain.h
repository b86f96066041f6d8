// Empties the rings that the app's processes share with the agent.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "target/base/posix.h"
#include "target/inject/abi/trace_ring.h"
#include "target/inject/server/site_table.h"
#include "target/record/note_sink.h"

namespace xprof {

// It takes events out of the rings soon, so that the app finds room, and records them a little later. It
// belongs to the tracer server's thread. Times are on the monotonic clock.
class EventDrain {
 public:
  // An event waits this long, so that the driver has told of its thread before it is recorded.
  static constexpr uint64_t kHoldNs = 150 * kMillisecond;
  // The server calls Drain() after every request, and each drain asks the kernel about every process.
  static constexpr uint64_t kShortestDrainIntervalNs = 5 * kMillisecond;

  EventDrain(TraceSiteTable& sites, NoteSink& notes) : sites_(sites), notes_(notes) {}

  // Makes a ring for the process, and returns its memory for the process to map. If that fails, the
  // descriptor is invalid, and the tracer uses its first ring, or reports that it has stopped.
  UniqueFd AddRing(pid_t pid, uint32_t index, uint64_t now_ns);

  void Drain(uint64_t now_ns);
  // Records all that is left, and warns of what the tracers could not record.
  void Finish();

  // Whether Drain() has nothing to do until a ring is added.
  bool is_idle() const { return rings_.empty() && held_.empty(); }

 private:
  struct RingUnmapper {
    void operator()(TraceRing* ring) const;
  };
  struct SharedRing {
    std::unique_ptr<TraceRing, RingUnmapper> memory;
    TraceRingReader reader;
  };
  struct HeldEvents {
    uint64_t taken_ns;
    pid_t pid;
    std::vector<TraceEvent> events;
  };

  void Hold(pid_t pid, std::vector<TraceEvent> events, uint64_t now_ns);
  void RecordOldest();
  void CloseRings(pid_t pid, uint64_t now_ns);
  void WarnOfGaps();

  TraceSiteTable& sites_;
  NoteSink& notes_;
  std::map<pid_t, std::map<uint32_t, SharedRing>> rings_;  // By process and index.
  std::deque<HeldEvents> held_;
  uint64_t next_drain_ns_ = 0;

  // The sums of the closed rings' counters.
  uint64_t unfinished_count_ = 0;
  uint64_t unrecorded_count_ = 0;
};

}  // namespace xprof
