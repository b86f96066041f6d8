// The driver that gives each thread perf events of its own, and stops it with ptrace at each overflow.
//
// That gives whole stacks on a kernel that cannot copy them. And it takes descriptors for each thread, where
// the perf driver takes them for each CPU and cannot exchange the events that threads have inherited. The
// price is that of the ptrace driver, whose StopHandler keeps the app from noticing: only user code is
// sampled.
#pragma once

#include <memory>
#include <vector>

#include "drivers/perf_event/perf_features.h"
#include "drivers/ptrace/stop_handler.h"
#include "drivers/source/driver.h"
#include "drivers/thread_events/family_totals.h"
#include "drivers/thread_events/thread_events.h"

namespace xprof {

// It has no thread of its own.
class OverflowDriver final : public Driver {
 public:
  static bool CanServe(const SamplingRequest& request);

  OverflowDriver(PerfFeatures features, SamplingRequest request, SampleSink& sink);

  void PrepareChild() const override;
  Problem Probe(pid_t pid) override;
  DriverDescription Describe() const override;
  void Start() override;
  void OnChildStatus(pid_t tid, int status) override;
  uint64_t Tick(uint64_t now_ns) override;
  void Finish() override;
  std::vector<TotalRecord> Totals() override;

 private:
  bool is_attached() const { return request_.reach == SamplingRequest::Reach::kRunningProcess; }
  Problem OpenTotals();
  ThreadEvents::Plan PlanThreadEvents() const;
  void LetGoOfProcess();

  const PerfFeatures features_;
  const SamplingRequest request_;
  SampleSink& sink_;
  const uint64_t timer_resolution_ns_;
  const std::vector<EventSpec> events_;  // The clock first, if it is sampled. All have their true periods.
  FamilyTotals totals_;
  StopHandler stops_;

  // Probe sets these.
  pid_t pid_ = 0;
  std::unique_ptr<ThreadEvents> threads_;
};

}  // namespace xprof
