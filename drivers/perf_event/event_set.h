// The open events of one run, and their rings.
#pragma once

#include <sys/types.h>

#include <memory>
#include <mutex>
#include <vector>

#include "drivers/perf_event/event_attrs.h"
#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_event/perf_ring.h"
#include "drivers/perf_event/sampled_event.h"
#include "target/base/problem.h"

namespace xprof {

// The events are opened on one thread, and the kernel passes them on to every task that this thread starts.
// An inherited event can have a ring only if it is bound to a CPU, so each CPU has its own of each event.
// Threads that are running already inherit nothing: they are added one by one, and write to the first
// thread's rings.
//
// Once Open has succeeded, any thread may call the other methods.
class EventSet {
 public:
  // One of events() on one CPU.
  struct Slot {
    UniqueFd fd;  // Invalid where this type of core lacks the event, and while it is closed between turns.
    bool is_leader = true;  // Of those in its group that this CPU has.
    EventCounts earlier;    // From before it was last closed.
  };

  // The events of one thread on one CPU. Only those of the first thread have rings.
  struct Cpu {
    int number = 0;
    size_t origin = 0;    // See EventIds.
    UniqueFd task_event;  // Mappings and tasks have their own ring, so that samples cannot crowd them out.
    std::unique_ptr<PerfRing> task_ring;
    std::vector<Slot> slots;                // In the order of events().
    int ring_event = -1;                    // The descriptor of the event that has `sample_ring`.
    std::unique_ptr<PerfRing> sample_ring;  // Null if no event is sampled.
  };

  // `request` must outlive this.
  EventSet(const PerfFeatures& features, const RingPlan& plan, const SamplingRequest& request,
           std::vector<SampledEvent> events);

  // `tid` may be kEveryTask.
  Problem Open(pid_t tid, const std::vector<int>& cpus);
  // After Open has failed: whether smaller rings may help.
  bool was_ring_refused() const { return was_ring_refused_; }
  // The new events are disabled. A thread that has ended is no problem.
  Problem AddThread(pid_t tid);

  uint64_t sample_type() const { return attrs_.sample_type(); }
  const std::vector<SampledEvent>& events() const { return events_; }
  const EventIds& ids() const { return ids_; }
  // Those of the first thread.
  const std::vector<Cpu>& cpus() const { return cpus_; }

  size_t DescriptorsOfOneThread() const { return cpus_.size() * DescriptorsOfOneCpu(); }
  size_t AddedDescriptorCount() const;
  // The origin of the last call of AddThread, even if that failed.
  size_t added_thread_count() const;
  // Undoes the calls of AddThread with these origins and those between. Their counts stay in the totals.
  void CloseAdded(size_t first_origin, size_t last_origin);
  // Undoes the calls of AddThread that followed that count. The kernel closes the inherited copies too.
  void CloseAddedSince(size_t descriptor_count);
  // The descriptors that become readable when a ring wants draining.
  std::vector<int> WakingDescriptors() const;

  // These take an index into events(), and cover all CPUs and threads.
  EventCounts Counts(size_t event) const;
  void Enable(size_t event) const;  // Only where it is that event's turn.
  void Disable(size_t event) const;
  void EnableTaskRecords() const;

  // Whether the agent must call the next, now and then. That enables events, so it is not for a pause.
  bool has_own_turns() const { return plan_.turn_taking != TurnTaking::kByKernel && turn_count_ > 1; }
  void BeginTurn(size_t turn);

 private:
  // `ring_owner` is the first thread's Cpu of the same number, or null if `cpu` is that one. Like the system
  // calls that they make, these return false with errno set.
  bool OpenOnCpu(pid_t tid, Cpu& cpu, const Cpu* ring_owner);
  bool OpenTaskEvent(pid_t tid, Cpu& cpu, const Cpu* ring_owner, EventStart start);
  bool OpenMissingEvents(pid_t tid, Cpu& cpu, EventStart start);
  bool OpenEvent(pid_t tid, Cpu& cpu, size_t event, perf::Attr attr, int leader);
  bool ConnectToSampleRing(const UniqueFd& event, Cpu& cpu);
  bool MapRing(const UniqueFd& event, size_t bytes, std::unique_ptr<PerfRing>& ring);

  // In event_set_turns.cpp.
  bool IsInTurn(size_t event, const Cpu& cpu) const;
  void ChangeTurn(Cpu& cpu, size_t turn_before);
  void CloseGroups(Cpu& cpu);

  EventCounts CountsOnCpu(size_t event, const Cpu& cpu) const;
  size_t DescriptorsOfOneCpu() const { return events_.size() + 1; }  // With the task event.

  template <typename Visit>
  void ForEachCpu(Visit visit) const {
    const std::lock_guard<std::mutex> lock(mutex_);
    for (const Cpu& cpu : cpus_) visit(cpu);
    for (const Cpu& cpu : added_cpus_) visit(cpu);
  }

  const EventAttrs attrs_;
  const RingPlan plan_;
  const SamplingRequest::Reach reach_;
  const std::vector<SampledEvent> events_;
  const size_t turn_count_;
  EventIds ids_;
  pid_t first_tid_ = kEveryTask;
  std::vector<Cpu> cpus_;
  bool was_ring_refused_ = false;

  mutable std::mutex mutex_;     // For the rest, and for the slots of `cpus_`.
  std::vector<Cpu> added_cpus_;  // Thread after thread.
  size_t added_thread_count_ = 0;
  std::vector<EventCounts> counts_of_closed_threads_;  // By event.
  size_t turn_ = 0;                                    // That of CPU 0.
};

// For an errno of perf_event_open, on a kernel where the plainest event opens.
Problem ExplainEventRefusal(int error, SamplingRequest::Reach reach);

}  // namespace xprof
