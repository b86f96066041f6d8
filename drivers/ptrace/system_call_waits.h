// Measures waits by the stops at system calls, for targets that give no records of context switches.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "drivers/ptrace/stop_sampler.h"
#include "drivers/tracee/tracee_registers.h"
#include "target/record/sample_sink.h"

namespace xprof {

// A system call is a wait if its thread has given up the CPU in it, and the wait is the call's length less
// its CPU time. The stack is the same from the entry to the exit, so it is read only once the call has proved
// to be a wait. Only the tracer's thread uses it.
class SystemCallWaits {
 public:
  SystemCallWaits(TraceeAccess& access, StopSampler& sampler, SampleSink& sink);

  std::vector<MetricRecord> Metrics() const;

  // At every stop of a thread, before any of the following.
  void OnStop(pid_t tid);
  void OnEntry(TaskId task, const TraceeRegisters& registers);
  void OnExit(TaskId task);
  void OnSignal(TaskId task, int signal);
  // The thread has ended or called exec.
  void OnEnd(pid_t tid);

 private:
  struct OpenCall {
    TaskId task;
    long number = 0;
    Registers registers;
    uint64_t start_ns = 0;
    uint64_t run_ns = 0;  // The thread's CPU time at the start.
    // What the thread's count of voluntary switches is if it has not blocked. Each stop adds one.
    uint32_t switch_count = 0;
  };

  void EndCallsOfProcess(TaskId stopped);
  void ReportIfBlocked(const OpenCall& call, TaskId stopped);
  Wait WaitUntilNow(const OpenCall& call) const;
  uint32_t ReadSwitchCount(TaskId task) const;

  TraceeAccess& access_;
  StopSampler& sampler_;
  SampleSink& sink_;
  const uint32_t time_metric_;
  const uint32_t count_metric_;                // It is only declared: a reader counts the waits itself.
  std::unordered_map<pid_t, OpenCall> calls_;  // By thread.
};

}  // namespace xprof
