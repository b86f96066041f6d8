// The events of every traced thread, whose overflows stop it for a sample.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <vector>

#include "drivers/perf_event/turns.h"
#include "drivers/ptrace/stop_source.h"
#include "drivers/thread_events/crowded_turn.h"
#include "drivers/thread_events/software_sampler.h"
#include "drivers/thread_events/stop_budget.h"
#include "drivers/thread_events/thread_counters.h"
#include "target/record/note_sink.h"

namespace xprof {

// At first each thread has all groups open, and the kernel rotates them. Once that would take too many
// descriptors, the run is "crowded": a thread has the groups of one turn only, and gets those of the next
// from time to time. If even that is too much, the threads take turns as well.
//
// Only the tracer's thread uses it, except for HardwareCounts.
class ThreadEvents final : public StopSource {
 public:
  struct Plan {
    std::vector<EventSpec> software_events;  // The sampled ones, with their true periods.
    std::vector<EventGroup> hardware_groups;
    uint64_t timer_resolution_ns = 1;
    uint64_t descriptor_budget = 0;
    int signal = 0;
  };

  ThreadEvents(Plan plan, NoteSink& notes);

  void OnThreadBegins(TaskId task) override;
  void OnThreadEnds(TaskId task) override;
  bool OwnsSignal(TaskId task, const siginfo_t& info) const override;
  void TakeSamples(TaskId task, const TraceeRegisters& registers, StopSampler& sampler) override;

  // As DataSource::Tick.
  uint64_t Tick(uint64_t now_ns);
  // Closes all events, and opens no more.
  void Finish();

  // For any thread. A crowded run's events do not know for how long they were wanted, so `run_time_ns` of all
  // threads is taken for that.
  CountsByMetric HardwareCounts(uint64_t run_time_ns) const;

 private:
  struct Thread {
    TaskId task;
    int signal = 0;
    size_t turn = 0;  // The one that was first when its counters were opened.
    std::vector<SoftwareSampler> samplers;
    std::unique_ptr<ThreadCounters> counters;  // Null while it waits for descriptors.
    bool awaits_tracer = false;                // Unlike an overflow, this outlasts a reopening of its events.
  };

  // All of these need the lock.
  Arming ArmingOf(const Thread& thread);
  void OpenSamplers(Thread& thread);
  std::vector<EventGroup> GroupsOf(const Thread& thread) const;
  void OpenCounters(Thread& thread);
  void CloseCounters(Thread& thread);
  void Reopen(Thread& thread);
  void BecomeCrowded();
  void BeginNextTurn();
  size_t MostHolders() const;
  void Review(uint64_t now_ns);
  void UseUnblockableSignal(Thread& thread);

  const Plan plan_;
  NoteSink& notes_;
  std::vector<std::vector<EventGroup>> groups_by_turn_;
  size_t all_event_count_ = 0;
  size_t largest_turn_event_count_ = 0;

  StopBudget budget_;
  std::minstd_rand random_;
  uint64_t last_review_ns_ = 0;
  CrowdedTurn turn_;
  FirstTurns first_turns_;
  uint32_t last_holder_tid_ = 0;  // Where threads take turns, the next begins after this one.
  bool is_finished_ = false;

  mutable std::mutex mutex_;  // For the rest.
  std::map<uint32_t, Thread> threads_;
  size_t holder_count_ = 0;  // Of the threads that have counters.
  CountsByMetric closed_counts_;
  bool is_crowded_ = false;
};

}  // namespace xprof
