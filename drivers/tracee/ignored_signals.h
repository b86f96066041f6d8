// Tells whether a system call was interrupted by a signal that the app would never have noticed.
//
// The kernel discards an ignored signal unless its receiver is traced. Then it wakes one thread of the
// process. But any thread that is leaving a stop may take the signal first, and then the woken thread sees
// its system call fail and never stops for the signal.
#pragma once

#include <cstdint>
#include <set>
#include <unordered_map>

#include "drivers/tracee/tracee_access.h"
#include "target/system/task_id.h"

namespace xprof {

// Whether the thread would never have noticed `signal`, and has no other signal waiting that it would notice.
bool IsUnnoticedSignal(TraceeAccess& access, TaskId task, int signal);

// Follows the threads and children of every traced process. Only the tracer's thread uses it.
class IgnoredSignals {
 public:
  explicit IgnoredSignals(TraceeAccess& access) : access_(access) {}

  void OnStart(TaskId task, uint32_t parent_pid);
  void OnEnd(TaskId task, uint64_t now_ns);
  // A thread of the process has stopped for an ignored signal.
  void OnTaken(uint32_t pid) { ++processes_[pid].taken_count; }
  uint64_t TakenCount(uint32_t pid) { return processes_[pid].taken_count; }

  bool HasSeveralThreads(uint32_t pid) { return processes_[pid].threads.size() > 1; }
  // SIGCHLD is the only ignored signal that can be seen coming.
  bool ExpectsChildSignal(uint32_t pid, uint64_t now_ns);
  // At the exit from a system call: whether an ignored signal came during it, and no other signal waits.
  // `taken_before` is the TakenCount() from before the system call.
  bool CameDuringSystemCall(TaskId task, uint64_t taken_before);

 private:
  struct Process {
    std::set<uint32_t> threads;
    uint32_t parent_pid = 0;
    uint32_t child_count = 0;
    uint64_t child_ended_ns = 0;
    uint64_t taken_count = 0;
  };

  TraceeAccess& access_;
  std::unordered_map<uint32_t, Process> processes_;
};

}  // namespace xprof
