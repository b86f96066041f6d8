// Samples with ptrace alone, without ever interrupting a system call.
//
// A thread is normally "timed": a timer on its user time stops it, and nothing else is traced. Such timers
// tick no faster than the kernel does, so in the first moments of a run, and for a thread that has no timer,
// it is "watched" instead: its calls are traced, and the driver signals it only while it is outside one.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "drivers/ptrace/leak_checks.h"
#include "drivers/ptrace/stop_sampler.h"
#include "drivers/ptrace/user_time_ledger.h"
#include "drivers/source/driver.h"
#include "drivers/tracee/syscall_repair.h"
#include "drivers/tracee/ignored_signals.h"
#include "drivers/tracee/timer_installer.h"
#include "drivers/tracee/tracing_hazards.h"

namespace xprof {

class PtraceDriver final : public Driver {
 public:
  PtraceDriver(const SamplingRequest& request, SampleSink& sink);

  void PrepareChild() const override;
  Problem Open(pid_t pid) override;
  DriverDescription Describe() const override;
  void Start() override;
  void OnChildStatus(pid_t tid, int status) override;
  uint64_t OnTime(uint64_t now_ns) override;
  void Finish() override {}
  std::vector<TotalRecord> Totals() override;

 private:
  // The driver's own signal to a watched thread.
  struct Poke {
    bool in_flight = false;
    bool held_call_back = false;
    uint64_t covers_ns = 0;
  };

  // What a thread's current call maps.
  enum class NewCode : uint8_t { kNone, kAnonymous, kFile };

  struct Task {
    TaskId id;
    pid_t tid() const { return static_cast<pid_t>(id.tid); }
    bool is_sampled = false;  // Not before the first exec, and not a 32-bit or unreadable program.
    bool awaits_first_stop = false;
    bool calls_traced = false;
    bool in_call = false;
    NewCode new_code = NewCode::kNone;
    bool is_stopped_by_signal = false;
    bool was_stopped_by_signal = false;
    TimerInstaller timer;
    UserTimeLedger ledger;
    CallRepair repair;
    uint64_t ignored_before_call = 0;  // As of its last way out of the kernel.
    bool awaits_exit = false;
    Poke poke;
    bool repeats_call = false;
    SystemCall held_call;
    bool made_calls = true;  // Since its last sample; likewise the next two.
    uint64_t sampled_at_ns = 0;
    uint64_t sampled_cpu_ns = 0;
    uint64_t resume_pc = 0;
    bool has_reported_gap = false;
  };

  Task& Adopt(pid_t tid, const Task* parent);
  void OnEnd(pid_t tid);
  void OnEvent(Task& task, int event, int signal);
  void OnFilteredCall(Task& task, TraceeRegisters& registers);
  bool TracesOurTracee(const SystemCall& call) const;
  bool OnExec(Task& task);
  bool CanBeSampled(const Task& task, const std::string& name);
  void OnCallEntry(Task& task, TraceeRegisters& registers);
  void OnCallExit(Task& task, TraceeRegisters& registers);
  void OnSignal(Task& task, int signal);
  void OnTimer(Task& task, const TraceeRegisters& registers, uint64_t ticked_ns);
  void OnPoke(Task& task, const TraceeRegisters& registers);
  void OnGroupStop(Task& task);
  void ContinueSignalledTasks();
  void Resume(Task& task, int signal = 0);
  bool IsWatched(const Task& task) const { return task.is_sampled && (is_fast_ || !task.timer.is_armed()); }
  bool NeedsExits(const Task& task);
  void AvoidSandboxes(Task& task);
  uint64_t FastPhaseNs(uint64_t now_ns) const;

  SampleSink& sink_;
  const uint64_t wanted_interval_ns_;
  uint64_t interval_ns_;
  StopSampler sampler_;
  IgnoredSignals ignored_;
  LeakChecks leak_checks_;
  TracingHazards hazards_;
  bool is_seized_ = false;
  bool has_filter_ = false;
  std::unordered_map<pid_t, Task> tasks_;
  std::map<uint32_t, std::vector<int>> stale_timers_;  // By process.
  std::string own_filter_count_;
  uint64_t cpu_before_ns_ = 0;

  bool is_fast_ = true;
  uint64_t first_exec_ns_ = 0;
  uint64_t sample_count_ = 0;
  uint64_t last_call_ns_ = 0;
  uint64_t last_tick_ns_ = 0;
  uint64_t next_tick_ns_ = 0;
};

}  // namespace xprof
