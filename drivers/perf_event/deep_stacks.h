// Completes the stacks that are deeper than the kernel copies, by reading them while the thread is stopped.
//
// A thread whose stack overflows a copy is seized with ptrace, and gets events of its own, at a lower rate,
// that stop it. From then on its deep stacks come from those stops and its shallow ones from the rings. Both
// apply the same test, so no time is counted twice.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include <atomic>
#include <csignal>
#include <deque>
#include "drivers/driver.h"
#include "drivers/perf_event/event_set.h"
#include "drivers/ptrace/call_repair.h"

namespace xprof {

class DeepStacks {
 public:
  // `await_mappings` returns once the sink has heard of all the code that is mapped.
  DeepStacks(const EventSet& events, uint64_t copy_bytes, uint64_t limit_bytes, SampleSink& sink,
             std::function<void()> await_mappings);

  // For the thread that delivers the rings' samples.
  void Deliver(RawSample& sample);

  // For the main thread.
  void SeizeWaitingThreads();
  void OnChildStatus(pid_t tid, int status);
  uint64_t held_ns() const { return held_ns_; }

 private:
  struct Stop {
    uint64_t time_ns;
    uint64_t pc;
    uint64_t sp;
  };
  // What both threads need to know of a task.
  struct Division {
    TaskId task;
    uint32_t cpu = 0;  // Of its last sample in a ring.
    bool is_waiting = true;
    uint64_t from_ns = UINT64_MAX;        // Since when stops give its deep stacks,
    uint64_t whole_from_ns = UINT64_MAX;  // since when all its stacks,
    uint64_t until_ns = UINT64_MAX;       // and until when.
    std::deque<Stop> stops;               // Those that the rings have not passed yet.

    bool IsInStop(const RawSample& sample);
  };
  struct Trigger {
    UniqueFd event;
    uint32_t metric;
    uint64_t period;
  };
  struct Window {
    int stops = 0;
    int costly = 0;
    int useful = 0;
  };
  struct Tracee {
    TaskId task;
    std::vector<Trigger> triggers;
    CallRepair repair;
    bool in_call = false;
    bool was_stopped_by_signal = false;
    uint64_t last_stop_ns = 0;
    Window window;
    unsigned idle_doublings = 0;
  };

  bool HasLastingGap(const RawSample& sample);
  bool Seize(TaskId task);
  bool TakeSample(Tracee& tracee, const TraceeRegisters& registers, const siginfo_t& signal);
  void Pace(Tracee& tracee, uint64_t stop_ns, uint64_t end_ns, bool was_of_use);
  void Forget(pid_t tid);

  const EventSet& events_;
  const uint64_t copy_bytes_;
  const uint64_t limit_bytes_;
  SampleSink& sink_;
  const std::function<void()> await_mappings_;
  std::mutex mutex_;
  std::map<uint32_t, Division> divisions_;
  std::map<uint32_t, uint64_t> first_gaps_ns_;  // By thread; only for the thread that delivers.
  std::map<pid_t, Tracee> tracees_;
  std::string buffer_;
  std::atomic<uint64_t> held_ns_{0};
};

}  // namespace xprof
