// The events and rings of one run. An inherited event can be mapped only when bound to a CPU, so every CPU
// has its own of each.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_event/perf_features.h"
#include "drivers/perf_event/ring_plan.h"
#include "drivers/source/driver.h"

namespace xprof {

struct SampledEvent {
  // An inherited event's period cannot be changed, so the first moments have an event of their own.
  enum class Phase : uint8_t { kAlways, kFast, kAfterFast, kWaitStacks };
  EventSpec spec;
  Phase phase = Phase::kAlways;
  bool leads_group = true;  // Else it joins the event before it.
};

class EventSet {
 public:
  struct Cpu {
    int number = 0;
    UniqueFd task_event;  // Mappings and tasks have their own ring, so that samples cannot crowd them out.
    std::unique_ptr<PerfRing> task_ring;
    std::vector<UniqueFd> events;  // Invalid where this type of core lacks the event.
    int ring_event = -1;
    std::unique_ptr<PerfRing> sample_ring;
  };

  EventSet(const PerfFeatures& features, const RingPlan& plan, const SamplingRequest& request,
           std::vector<SampledEvent> events);

  // Zero, or the errno of the first refusal. ring_refused() then tells whether smaller rings may help.
  int Open(pid_t pid, const std::vector<int>& cpus);
  // For a thread that runs already, from any thread of ours. Its events start disabled, and its records go to
  // the same rings.
  int AddThread(pid_t tid);
  size_t AddedDescriptorCount() const;
  // The descriptors that become readable when a ring wants draining.
  std::vector<int> WakingDescriptors() const;
  bool ring_refused() const { return ring_refused_; }

  uint64_t sample_type() const { return sample_type_; }
  const std::vector<SampledEvent>& events() const { return events_; }
  const std::vector<Cpu>& cpus() const { return cpus_; }
  // Null for an id that is not ours.
  const SampledEvent* EventOf(uint64_t kernel_id) const;

  // Which of the opened threads the event was opened on, or inherited from.
  size_t OriginOf(uint64_t kernel_id) const;
  EventCounts Counts(size_t event) const;
  void Switch(size_t event, bool is_on) const;
  void EnableTaskRecords() const;

 private:
  perf::Attr CommonAttr() const;
  perf::Attr TaskAttr() const;
  perf::Attr SampleAttr(const EventSpec& event, const EventCode& code) const;
  bool OpenCpu(pid_t pid, Cpu& cpu, const Cpu* ring_owner);
  template <typename Visit>
  void ForEachCpu(Visit visit) const {
    const std::lock_guard<std::mutex> lock(mutex_);
    for (const Cpu& cpu : cpus_) visit(cpu);
    for (const Cpu& cpu : of_other_threads_) visit(cpu);
  }
  bool MapRing(const UniqueFd& event, size_t bytes, std::unique_ptr<PerfRing>& ring);

  const PerfFeatures features_;
  const RingPlan plan_;
  const std::vector<SampledEvent> events_;
  const SamplingRequest& request_;
  uint64_t sample_type_;
  std::vector<Cpu> cpus_;
  mutable std::mutex mutex_;  // For the next three.
  std::vector<Cpu> of_other_threads_;
  size_t thread_count_ = 0;
  std::unordered_map<uint64_t, std::pair<size_t, size_t>> event_by_id_;  // The event and its origin.
  bool ring_refused_ = false;
};

}  // namespace xprof
