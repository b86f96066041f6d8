// Samples processes that the agent did not start, where perf_event is forbidden and the user allows stops.
//
// For each sample it seizes a thread, interrupts it, reads its stack and lets go. It sends no signal and
// leaves nothing in the process, so the agent's death ends nothing. An interruption can disturb a system
// call, so only a thread that has been computing without system time is stopped. A call that it has entered
// at the last moment is repaired.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "drivers/ptrace/stop_sampler.h"
#include "drivers/source/driver.h"
#include "drivers/source/process_offers.h"
#include "drivers/tracee/syscall_repair.h"
#include "drivers/tracee/tracee_access.h"
#include "drivers/tracee/tracing_hazards.h"

namespace xprof {

// It has no thread of its own. It visits the processes in the request's offers at each tick.
class InterruptSampler final : public Driver {
 public:
  InterruptSampler(TraceeAccess& access, const SamplingRequest& request, SampleSink& sink);

  DriverDescription Describe() const override;
  uint64_t Tick(uint64_t now_ns) override;
  void OnChildStatus(pid_t tid, int status) override;
  void SetPaused(bool /*is_paused*/) override { has_paused_or_resumed_ = true; }
  void Finish() override;
  std::vector<TotalRecord> Totals() override { return {}; }

 private:
  // As of a thread's last sample, or of the last visit that found it unfit for one.
  struct ThreadTimes {
    uint64_t user_ns = 0;
    uint64_t system_ns = 0;
  };
  struct VisitedProcess {
    std::map<pid_t, ThreadTimes> threads;
    uint64_t visit_ns = 0;
  };
  // A thread that we trace.
  struct Stop {
    TaskId task;
    uint64_t weight_ns = 0;  // Zero once it has its sample.
    SystemCallRepair repair;
    bool is_in_repeated_call = false;
  };

  void Visit(uint32_t pid, uint64_t now_ns);
  Problem TryToStop(TaskId task, uint64_t weight_ns);
  // Returns the signal that the thread must still get.
  int HandleStop(Stop& stop, int status);
  void RepairIfUnnoticed(Stop& stop, TraceeRegisters& registers, int signal);
  void ReportInterruptedCall(TaskId task);
  void AwaitStops(uint64_t patience_ns);

  TraceeAccess& access_;
  ProcessOffers& offers_;
  SampleSink& sink_;
  const uint64_t interval_ns_;
  StopSampler sampler_;
  TracingHazards hazards_;
  std::atomic<bool> has_paused_or_resumed_{false};  // Since the last tick.
  std::map<uint32_t, VisitedProcess> processes_;    // By pid.
  std::map<pid_t, Stop> stops_;                     // By tid.
};

}  // namespace xprof
