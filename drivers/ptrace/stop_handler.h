// The ptrace driver's state machine: what to do at each stop of a traced thread, and at each tick.
//
// It samples without ever interrupting a system call, in one of two ways:
//
//   timed     A timer on the thread's user time stops it, and its system calls are not traced. This is the
//             normal way. Such a timer is no faster than the kernel's tick.
//   watched   The thread's system calls are traced, and at each tick the driver signals it directly if it is
//             outside one. This is for the first moments of a run, and for a thread that has no timer.
//
// System calls are also traced for a while when the driver must see one end: after it maps code, during a
// repair, and while an ignored signal is to be expected. Measuring waits takes them all. Resume() makes that
// choice anew at every stop.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "drivers/ptrace/attach.h"
#include "drivers/ptrace/hidden_stops.h"
#include "drivers/ptrace/leak_checks.h"
#include "drivers/ptrace/sample_schedule.h"
#include "drivers/ptrace/stop_sampler.h"
#include "drivers/ptrace/stop_source.h"
#include "drivers/ptrace/system_call_waits.h"
#include "drivers/ptrace/traced_thread.h"
#include "drivers/source/driver.h"
#include "drivers/tracee/ignored_signals.h"
#include "drivers/tracee/tracee_access.h"
#include "drivers/tracee/tracee_registers.h"
#include "drivers/tracee/tracing_hazards.h"

namespace xprof {

// Only the agent's main thread uses it, since that thread is the tracer.
class StopHandler {
 public:
  StopHandler(TraceeAccess& access, const SamplingRequest& request, uint64_t interval_ns, SampleSink& sink);

  // The agent's child, which is traced now and has not called exec yet.
  void AddFirstProcess(pid_t pid, AttachMethod method);
  // Takes every status that waitpid gives, and resumes the thread unless it must stay stopped.
  void OnChildStatus(pid_t tid, int status);
  // As DataSource::Tick.
  uint64_t Tick(uint64_t now_ns);

  // Traces every system call from now on, to see which of them are waits. Returns the metrics of those.
  std::vector<MetricRecord> MeasureWaits();

  // Leaves the sampling to `source`, which must outlive this. Call it before any thread is added.
  void SampleBy(StopSource& source) { source_ = &source; }
  // These two need a source. Call the second again after each status, until it says that none is left.
  void AttachToRunningProcess(pid_t pid);
  bool LetGoOfAllThreads();

 private:
  // In stop_handler.cpp: dispatching, resuming and ticking.
  void OnEventStop(TracedThread& thread, int event, int signal);
  void OnGroupStop(TracedThread& thread, int signal);
  void ContinueStoppedThreads();
  void Resume(TracedThread& thread, int signal = 0);
  void RestartSystemCall(pid_t tid);
  bool IsWatched(const TracedThread& thread) const;
  bool NeedsSystemCallStops(const TracedThread& thread);
  void SignalIfInOwnCode(TracedThread& thread, uint64_t last_tick_ns, uint64_t now_ns);

  // In stop_handler_threads.cpp: threads that start, call exec and end.
  TracedThread& FindOrAdd(pid_t tid, const TracedThread* creator);
  void OnNewChild(const TracedThread& creator);
  void OnExec(TracedThread& thread);
  void ForgetOldProgram(TracedThread& thread);
  bool CanBeSampled(const TracedThread& thread, const std::string& name);
  void GiveUpTimerIfUnwanted(TracedThread& thread);
  void OnEnd(pid_t tid);

  // In stop_handler_syscalls.cpp: stops at system calls.
  void OnFilterStop(TracedThread& thread);
  void TraceClone(TracedThread& thread, TraceeRegisters& registers);
  bool TracesOurTracee(const SystemCall& call) const;
  void OnSystemCallStop(TracedThread& thread);
  void OnSystemCallEntry(TracedThread& thread, TraceeRegisters& registers);
  void OnSystemCallExit(TracedThread& thread, TraceeRegisters& registers);
  void Postpone(TracedThread& thread, TraceeRegisters& registers, const SystemCall& call);
  void ReturnToPostponedSystemCall(TracedThread& thread, TraceeRegisters& registers);
  void RepairAtExit(TracedThread& thread, TraceeRegisters& registers);

  // In stop_handler_signals.cpp: stops for signals, of which our own give the samples.
  void OnSignalStop(TracedThread& thread, int signal);
  void OnAppSignal(TracedThread& thread, TraceeRegisters& registers, int signal);
  void OnTimerSignal(TracedThread& thread, const TraceeRegisters& registers, const siginfo_t& info);
  void OnDirectSignal(TracedThread& thread, const TraceeRegisters& registers);
  void ReportIfWithoutTimer(TracedThread& thread, uint64_t run_ns);

  // In stop_handler_source.cpp: a StopSource's stops, and processes that run already.
  bool ServeOwnStop(TracedThread& thread, int signal);
  void RepairAfterOwnStop(TracedThread& thread, TraceeRegisters& registers);
  bool AttachToRunningThread(pid_t pid, pid_t tid);

  TraceeAccess& access_;
  SampleSink& sink_;
  const uint64_t interval_ns_;
  SampleSchedule schedule_;
  StopSampler sampler_;
  IgnoredSignals ignored_signals_;
  LeakChecks leak_checks_;
  HiddenStops hidden_stops_;
  std::unique_ptr<SystemCallWaits> waits_;  // Null unless waits are measured.
  TracingHazards hazards_;
  StopSource* source_ = nullptr;  // Null when the driver's own timers and signals sample.
  bool is_letting_go_ = false;

  AttachMethod attach_method_ = AttachMethod::kSeize;
  bool has_filter_ = false;         // Known from the filter's first stop.
  std::string known_filter_count_;  // Of the seccomp filters that the app started with, ours among them.
  std::unordered_map<pid_t, TracedThread> threads_;
  std::map<uint32_t, std::vector<int>> stale_timers_;  // By process: the timers of its ended threads.
};

}  // namespace xprof
