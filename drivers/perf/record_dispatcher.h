// Takes the records from the queue, and tells the sink what each one means.
#pragma once

#include <cstdint>
#include <set>
#include <unordered_map>

#include "drivers/deep_stacks/deep_stacks.h"
#include "drivers/perf/fast_phase.h"
#include "drivers/perf/mapping_backlog.h"
#include "drivers/perf/record_queue.h"
#include "drivers/perf_event/sampled_event.h"
#include "drivers/perf_format/sample_parser.h"
#include "drivers/waits/waits.h"
#include "target/record/sample_sink.h"

namespace xprof {

// This is all the work of the driver's delivering thread. The sink unwinds each sample on that thread, so it
// is the one that can fall behind.
class RecordDispatcher {
 public:
  // All of these must outlive the dispatcher.
  struct Parts {
    const SampleParser& parser;
    const EventIds& event_ids;
    FastPhase& fast_phase;
    MappingBacklog& mappings;
    SampleSink& sink;
    Waits* waits;             // Null unless waits are measured.
    DeepStacks* deep_stacks;  // Null unless deep stacks are read.
  };

  struct Settings {
    uint64_t clock_offset_ns = 0;    // From perf_event's clock to CLOCK_MONOTONIC.
    bool execs_are_marked = true;    // See DeliverTaskRecord.
    bool samples_idle_task = false;  // The events are on whole CPUs.
    bool is_copy_capped = false;     // The user wants no more of a stack than a sample holds.
  };

  RecordDispatcher(const Parts& parts, const Settings& settings) : parts_(parts), settings_(settings) {}

  void DeliverUntilClosed(RecordQueue& queue);

  // After that has returned: how many samples the kernel has reported as lost.
  uint64_t reported_lost_count() const { return reported_lost_count_; }

 private:
  void Deliver(const QueuedRecord& record);
  void DeliverSample(const QueuedRecord& record, uint64_t time_ns);
  bool IsFromSurplusEvent(uint32_t tid, size_t origin);
  StackEnd EndBeyondCopy(const QueuedRecord& record) const;
  void Report32BitProcess(uint32_t pid);
  void DeliverTaskChange(const QueuedRecord& record, uint64_t time_ns);
  void ForgetTask(TaskId task);
  void OnSamplesLost(uint64_t count);
  void OnTaskRecordsLost(uint64_t count, uint64_t time_ns);

  const Parts parts_;
  const Settings settings_;
  RingSample parsed_;
  std::unordered_map<uint32_t, size_t> origins_;  // By tid. See IsFromSurplusEvent.
  std::set<uint32_t> sampled_pids_;  // Those that have had a sample since any thread of theirs ended.
  std::set<uint32_t> reported_32_bit_pids_;
  uint64_t reported_lost_count_ = 0;
};

}  // namespace xprof
