// Gives events to the running processes that are offered during a run, and takes them back when they are of
// no more use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "drivers/perf/attached_families.h"
#include "drivers/perf/event_switch.h"
#include "drivers/perf/process_view.h"
#include "drivers/perf/record_queue.h"
#include "drivers/perf_event/event_set.h"
#include "drivers/source/process_offers.h"

namespace xprof {

// The thread that drains the rings owns this, because only that knows at once which processes have inherited
// their events.
class ProcessAttacher {
 public:
  // All of these must outlive the attacher.
  struct Parts {
    ProcessOffers& offers;
    EventSet& events;
    EventSwitch& event_switch;
    RecordQueue& queue;
  };

  // `clock_offset_ns` turns a time on perf_event's clock into one on CLOCK_MONOTONIC.
  ProcessAttacher(const Parts& parts, uint64_t clock_offset_ns);

  // It must hear of all task records, and of each pass over the rings.
  AttachedFamilies& families() { return families_; }
  // `pids` must have been taken from the offers before the last two passes, which have then found their fork
  // records. Returns whether events were opened or closed.
  bool Update(const std::vector<uint32_t>& pids);

 private:
  Problem Attach(uint32_t pid);
  bool MakeRoomFor(size_t thread_count);
  void Close(const std::vector<OriginRange>& families);
  uint64_t PerfClockNow() const { return NowNs() - clock_offset_ns_; }

  const Parts parts_;
  const uint64_t clock_offset_ns_;
  const uint64_t descriptor_limit_;
  const size_t descriptors_at_start_;
  ProcessView view_;
  AttachedFamilies families_;
  bool has_changed_events_ = false;
};

}  // namespace xprof
