// Samples through perf_event. One thread drains the rings, and another feeds the sink.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "drivers/deep_stacks/deep_stacks.h"
#include "drivers/files/early_holds.h"
#include "drivers/perf/escape_watch.h"
#include "drivers/perf/record_queue.h"
#include "drivers/perf_event/event_set.h"
#include "drivers/source/driver.h"
#include "drivers/waits/waits.h"

namespace xprof {

class PerfDriver final : public Driver {
 public:
  PerfDriver(PerfFeatures features, SamplingRequest request, SampleSink& sink);
  ~PerfDriver() override;

  Problem Open(pid_t pid) override;
  DriverDescription Describe() const override;
  void Start() override;
  void OnChildStatus(pid_t tid, int status) override;
  uint64_t OnTime(uint64_t now_ns) override;
  void SetPaused(bool is_paused) override;
  void Finish() override;
  std::vector<TotalRecord> Totals() override;

 private:
  std::vector<SampledEvent> ChooseEvents() const;
  void TakeInRunningTasks();
  void DrainUntilStopped();
  void DrainPass();
  void OnMappingQueued(const perf::RecordHeader& header, ByteReader body);
  void DrainSamples(PerfRing& ring);
  bool ResumeSampling(uint32_t pid);
  void DeliverUntilClosed();
  void Deliver(const QueuedRecord& record);
  void DeliverSample(const QueuedRecord& record, uint64_t time_ns);
  void DeliverMapping(const QueuedRecord& record, uint64_t time_ns);
  void DeliverTaskChange(const QueuedRecord& record, uint64_t time_ns);
  void ReportUnreportedLoss();
  void RecoverMappings(uint64_t time_ns);
  void AwaitMappings() const;
  void StopThreads();

  const PerfFeatures features_;
  const SamplingRequest request_;
  SampleSink& sink_;

  pid_t pid_ = 0;
  RingPlan plan_;
  std::unique_ptr<EventSet> events_;
  std::unique_ptr<SampleParser> parser_;
  std::unique_ptr<RecordQueue> queue_;
  std::unique_ptr<DeepStacks> deep_;  // Null when no stack may be deeper than a copy.
  std::atomic<uint64_t> queued_mappings_{0};
  EarlyHolds early_holds_;
  uint64_t clock_offset_ns_ = 0;

  // The fast event's samples count before this time, and the other's after. Set by the first record.
  std::atomic<uint64_t> fast_end_ns_{0};
  bool fast_event_is_on_ = false;

  std::mutex switch_mutex_;  // Keeps a pause from crossing with a process that is given events anew.
  bool is_paused_ = false;
  std::atomic<bool> has_added_threads_{false};

  // The draining thread's.
  uint64_t last_task_news_ns_ = NowNs();
  ProcessView process_view_;
  EscapeWatch escapes_{process_view_, sink_};

  // The delivering thread's.
  ParsedSample sample_;
  std::unique_ptr<Waits> waits_;
  // A thread born while we attached has two of each event, and only the first that is heard of counts.
  std::unordered_map<uint32_t, size_t> origins_;
  std::set<uint32_t> live_pids_;
  std::set<uint32_t> pids_of_32_bits_;
  uint64_t reported_lost_samples_ = 0;

  Pipe stop_;
  std::thread drainer_;
  std::thread deliverer_;
};

}  // namespace xprof
