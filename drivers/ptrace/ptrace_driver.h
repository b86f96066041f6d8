// Samples CPU time and measures waits with ptrace alone, for targets where perf_event is forbidden or cannot
// copy stacks. This is the driver's life cycle; stop_handler.h explains how it samples.
#pragma once

#include <cstdint>
#include <vector>

#include "drivers/ptrace/stop_handler.h"
#include "drivers/source/driver.h"

namespace xprof {

// It has no thread of its own, and can only sample a process that the agent starts.
class PtraceDriver final : public Driver {
 public:
  PtraceDriver(const SamplingRequest& request, SampleSink& sink);

  void PrepareChild() const override;
  Problem Probe(pid_t pid) override;
  DriverDescription Describe() const override;
  void Start() override;
  void OnChildStatus(pid_t tid, int status) override { stops_.OnChildStatus(tid, status); }
  uint64_t Tick(uint64_t now_ns) override { return stops_.Tick(now_ns); }
  // A process's time is known only once it has ended.
  std::vector<TotalRecord> Totals() override;

 private:
  SampleSink& sink_;
  const uint64_t wanted_interval_ns_;  // Zero if the user has left it to us.
  const uint64_t interval_ns_;
  const bool measures_waits_;
  StopHandler stops_;
  std::vector<MetricRecord> wait_metrics_;
  uint64_t children_cpu_before_ns_ = 0;
};

}  // namespace xprof
