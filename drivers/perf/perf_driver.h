// The driver that samples through perf_event.
//
//   kernel -> rings -> RingDrainer -> RecordQueue -> RecordDispatcher -> sink
//                      (draining thread)             (delivering thread)
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include "drivers/deep_stacks/deep_stacks.h"
#include "drivers/perf/event_switch.h"
#include "drivers/perf/fast_phase.h"
#include "drivers/perf/mapping_backlog.h"
#include "drivers/perf/record_dispatcher.h"
#include "drivers/perf/record_queue.h"
#include "drivers/perf/ring_drainer.h"
#include "drivers/perf/turn_taker.h"
#include "drivers/perf_event/event_set.h"
#include "drivers/source/driver.h"
#include "drivers/waits/waits.h"

namespace xprof {

// Opens the events, owns the parts above and their two threads, and reads the exact totals. Its methods are
// called as DataSource and Driver say.
class PerfDriver final : public Driver {
 public:
  PerfDriver(PerfFeatures features, SamplingRequest request, SampleSink& sink);
  ~PerfDriver() override;

  Problem Probe(pid_t pid) override;
  DriverDescription Describe() const override;
  void Start() override;
  void OnChildStatus(pid_t tid, int status) override;
  uint64_t Tick(uint64_t now_ns) override;
  void SetPaused(bool is_paused) override;
  void Finish() override;
  std::vector<TotalRecord> Totals() override;

 private:
  Problem OpenEventsWithLargestRings();
  Problem OpenEventsAsPlanned();
  void ConnectParts(uint64_t clock_offset_ns);
  void StartOnRunningTasks();
  void MentionUnstoppedProcesses();
  void AwaitMappings() const;
  uint64_t TurnOffFastEventWhenDue(uint64_t now_ns);
  void StopThreads();
  void ReportUnreportedLoss();
  void FinishWaits();

  const PerfFeatures features_;
  const SamplingRequest request_;
  SampleSink& sink_;
  FastPhase fast_phase_;
  MappingBacklog mappings_;

  // Probe sets these. Each may refer to those before it.
  pid_t pid_ = 0;
  RingPlan plan_;
  std::unique_ptr<EventSet> events_;
  std::unique_ptr<EventSwitch> event_switch_;
  std::unique_ptr<TurnTaker> turn_taker_;  // Null if the kernel shares out the counters.
  std::unique_ptr<SampleParser> parser_;
  std::unique_ptr<RecordQueue> queue_;
  std::unique_ptr<Waits> waits_;             // Null unless waits are measured.
  std::unique_ptr<DeepStacks> deep_stacks_;  // Null unless deep stacks are read.
  uint32_t hold_time_metric_ = 0;            // Only with deep stacks.
  std::unique_ptr<RingDrainer> drainer_;
  std::unique_ptr<RecordDispatcher> dispatcher_;

  bool is_fast_event_on_ = false;
  Pipe stop_;  // Closing its write end stops the draining thread, which stops the other.
  std::thread draining_thread_;
  std::thread delivering_thread_;
};

}  // namespace xprof
