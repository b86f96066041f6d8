// The kernel discards an ignored signal unless its receiver is traced. Then it wakes one thread, but any
// thread that is leaving a stop may take the signal first, and the woken one sees its call fail and never
// stops.
#pragma once

#include <cstdint>
#include <set>
#include <unordered_map>

#include "target/record/sample_sink.h"

namespace xprof {

// Whether the thread would never have noticed `signal`, and has no other waiting that it would notice.
bool IsUnnoticedSignal(TaskId task, int signal);

class IgnoredSignals {
 public:
  void OnStart(TaskId task, uint32_t parent_pid);
  void OnEnd(TaskId task, uint64_t now_ns);
  void OnTaken(uint32_t pid) { ++processes_[pid].taken_count; }
  uint64_t TakenCount(uint32_t pid) { return processes_[pid].taken_count; }

  bool HasThreads(uint32_t pid) { return processes_[pid].threads.size() > 1; }
  // SIGCHLD is the one that can be seen coming.
  bool ExpectsOne(uint32_t pid, uint64_t now_ns);
  // At the end of a call, given the TakenCount() from before it: whether one came meanwhile, and no other
  // signal.
  bool HasMet(TaskId task, uint64_t taken_before);

 private:
  struct Process {
    std::set<uint32_t> threads;
    uint32_t parent_pid = 0;
    uint32_t child_count = 0;
    uint64_t child_ended_ns = 0;
    uint64_t taken_count = 0;
  };

  std::unordered_map<uint32_t, Process> processes_;
};

}  // namespace xprof
