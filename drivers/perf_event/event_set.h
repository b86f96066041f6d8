// The events and rings of one run. An inherited event can be mapped only when bound to a CPU, so every CPU
// has its own of each.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_event/perf_features.h"
#include "drivers/perf_event/ring_plan.h"

namespace xprof {

struct SampledEvent {
  // An inherited event's period cannot be changed, so the first moments have an event of their own.
  enum class Phase : uint8_t { kAlways, kFast, kAfterFast };
  EventSpec spec;
  Phase phase = Phase::kAlways;
  bool leads_group = true;  // Else it joins the event before it.
};

class EventSet {
 public:
  struct Cpu {
    UniqueFd task_event;  // Mappings and tasks have their own ring, so that samples cannot crowd them out.
    std::unique_ptr<PerfRing> task_ring;
    std::vector<UniqueFd> events;  // Invalid where this type of core lacks the event.
    int ring_event = -1;
    std::unique_ptr<PerfRing> sample_ring;
  };

  EventSet(const PerfFeatures& features, const RingPlan& plan, bool stacks, std::vector<SampledEvent> events);

  // Zero, or the errno of the first refusal. ring_refused() then tells whether smaller rings may help.
  int Open(pid_t pid, const std::vector<int>& cpus);
  bool ring_refused() const { return ring_refused_; }

  uint64_t sample_type() const { return sample_type_; }
  const std::vector<SampledEvent>& events() const { return events_; }
  const std::vector<Cpu>& cpus() const { return cpus_; }
  // Null for an id that is not ours.
  const SampledEvent* EventOf(uint64_t kernel_id) const;

  EventCounts Counts(size_t event) const;
  void Disable(size_t event) const;

 private:
  perf::Attr CommonAttr() const;
  perf::Attr TaskAttr() const;
  perf::Attr SampleAttr(const EventSpec& event, const EventCode& code) const;
  bool OpenCpu(pid_t pid, int number, Cpu& cpu);
  bool MapRing(const UniqueFd& event, size_t bytes, std::unique_ptr<PerfRing>& ring);

  const PerfFeatures features_;
  const RingPlan plan_;
  const std::vector<SampledEvent> events_;
  uint64_t sample_type_;
  std::vector<Cpu> cpus_;
  std::unordered_map<uint64_t, size_t> event_by_id_;
  bool ring_refused_ = false;
};

}  // namespace xprof
