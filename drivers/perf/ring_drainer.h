// Moves the kernel's records from the rings into the queue.
#pragma once

#include <poll.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "drivers/perf/escape_watch.h"
#include "drivers/perf/event_switch.h"
#include "drivers/perf/mapping_backlog.h"
#include "drivers/perf/process_attacher.h"
#include "drivers/perf/process_view.h"
#include "drivers/perf/record_queue.h"
#include "drivers/perf_event/event_set.h"
#include "drivers/source/driver.h"

namespace xprof {

// This is all the work of the driver's draining thread. That thread must never be long about anything, or the
// rings overflow. Beside copying records it does only what cannot wait for the queue: it holds fresh files
// open, notices processes that lose their events, and attaches to those that are offered.
class RingDrainer {
 public:
  // All of these must outlive the drainer.
  struct Parts {
    const SamplingRequest& request;
    EventSet& events;
    EventSwitch& event_switch;
    RecordQueue& queue;
    MappingBacklog& mappings;
    SampleSink& sink;
  };

  // `clock_offset_ns` turns a time on perf_event's clock into one on CLOCK_MONOTONIC.
  RingDrainer(const Parts& parts, pid_t pid, uint64_t clock_offset_ns);

  // Once `stop_fd` is readable or hung up, it drains the rings a last time, closes the queue and returns.
  void DrainUntilStopped(int stop_fd);

 private:
  void ChoosePolledDescriptors(int stop_fd);
  // False once it is time to stop.
  bool AwaitRecords();
  void DrainAllRings();
  void OnTaskRingRecord(perf::RecordHeader header, ByteReader body);
  void DrainSampleRing(PerfRing& ring);
  bool ResumeSampling(uint32_t pid);
  uint64_t PerfClockNow() const { return NowNs() - clock_offset_ns_; }

  const Parts parts_;
  const uint64_t clock_offset_ns_;
  std::vector<pollfd> polled_;  // The first is the one that says stop.
  uint64_t last_task_record_ns_ = NowNs();
  ProcessView process_view_;
  EscapeWatch escapes_;
  // Null unless the request has offers. A process that loses its events is then offered again.
  std::unique_ptr<ProcessAttacher> attacher_;
};

}  // namespace xprof
