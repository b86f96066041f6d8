#include "drivers/perf_event/event_set.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "drivers/perf_event/pmus.h"

namespace xprof {
namespace {

Problem ExplainRingRefusal(int error) {
  return {"not even the smallest sample buffers fit in this user's locked memory (" + ErrnoText(error) + ")",
          "raise 'ulimit -l', or run 'sudo sysctl kernel.perf_event_mlock_kb=2048' on the target"};
}

}  // namespace

Problem ExplainEventRefusal(int error, SamplingRequest::Reach reach) {
  const bool is_forbidden = error == EACCES || error == EPERM;
  if (is_forbidden && reach == SamplingRequest::Reach::kRunningProcess) {
    return {"this user may not watch that process", "run xprof as its owner, or as root"};
  }
  if (is_forbidden && reach == SamplingRequest::Reach::kSystem) {
    return {"this user may not sample the whole system",
            "run as root, or 'sudo sysctl kernel.perf_event_paranoid=0' on the target"};
  }
  if (error == EMFILE && reach == SamplingRequest::Reach::kRunningProcess) {
    return {
        "too few file descriptors for the events of every thread on every CPU",
        "raise 'ulimit -Hn' on the target, or pass -knob stop-attached-process=true, which needs far fewer"};
  }
  if (error == EMFILE) {
    return {"too few file descriptors for the events of every CPU", "raise 'ulimit -Hn' on the target"};
  }
  return {"the kernel refuses the sampling event (" + ErrnoText(error) + ")",
          "run 'xprof -self-test' on this target"};
}

EventSet::EventSet(const PerfFeatures& features, const RingPlan& plan, const SamplingRequest& request,
                   std::vector<SampledEvent> events)
    : attrs_(features, plan, request),
      plan_(plan),
      reach_(request.reach),
      events_(std::move(events)),
      turn_count_(TurnsOf(request.groups).count()),
      counts_of_closed_threads_(events_.size()) {}

Problem EventSet::Open(pid_t tid, const std::vector<int>& cpus) {
  first_tid_ = tid;
  for (const int number : cpus) {
    cpus_.emplace_back();
    cpus_.back().number = number;
    if (OpenOnCpu(tid, cpus_.back(), /*ring_owner=*/nullptr)) continue;
    return was_ring_refused_ ? ExplainRingRefusal(errno) : ExplainEventRefusal(errno, reach_);
  }
  return {};
}

Problem EventSet::AddThread(pid_t tid) {
  const std::lock_guard<std::mutex> lock(mutex_);
  ++added_thread_count_;
  for (const Cpu& ring_owner : cpus_) {
    Cpu cpu;
    cpu.number = ring_owner.number;
    cpu.origin = added_thread_count_;
    cpu.ring_event = ring_owner.ring_event;
    if (!OpenOnCpu(tid, cpu, &ring_owner)) {
      const bool has_ended = errno == ESRCH;
      return has_ended ? Problem() : ExplainEventRefusal(errno, reach_);
    }
    added_cpus_.push_back(std::move(cpu));
  }
  return {};
}

bool EventSet::OpenOnCpu(pid_t tid, Cpu& cpu, const Cpu* ring_owner) {
  const bool is_first_thread = ring_owner == nullptr;
  const bool awaits_exec = is_first_thread && reach_ == SamplingRequest::Reach::kNewProcess;
  const EventStart start = awaits_exec ? EventStart::kAtExec : EventStart::kOnRequest;

  cpu.slots.resize(events_.size());
  return OpenTaskEvent(tid, cpu, ring_owner, start) && OpenMissingEvents(tid, cpu, start);
}

bool EventSet::OpenTaskEvent(pid_t tid, Cpu& cpu, const Cpu* ring_owner, EventStart start) {
  cpu.task_event = OpenPerfEvent(attrs_.ForTaskRecords(start), tid, cpu.number);
  if (!cpu.task_event) return false;
  if (ring_owner != nullptr) return RedirectRecords(cpu.task_event, ring_owner->task_event.get());
  if (!MapRing(cpu.task_event, plan_.task_ring_bytes, cpu.task_ring)) return false;

  if (plan_.closes_task_events) {
    if (start == EventStart::kOnRequest) EnableEvent(cpu.task_event);
    cpu.task_event.Reset();
  }
  return true;
}

bool EventSet::OpenMissingEvents(pid_t tid, Cpu& cpu, EventStart start) {
  int leader = kNoGroupLeader;
  for (size_t index = 0; index < events_.size(); ++index) {
    const SampledEvent& event = events_[index];
    Slot& slot = cpu.slots[index];
    if (event.leads_group) leader = kNoGroupLeader;
    const EventCode* code = CodeFor(event.spec, cpu.number);
    const bool is_in_turn = IsInTurn(index, cpu);
    const bool stays_closed = !is_in_turn && plan_.turn_taking == TurnTaking::kByReopening;
    if (code == nullptr || slot.fd || stays_closed) continue;

    slot.is_leader = leader == kNoGroupLeader;
    const EventStart leaders_start = is_in_turn ? start : EventStart::kOnRequest;
    const perf::Attr attr =
        attrs_.ForEvent(event, *code, slot.is_leader ? leaders_start : EventStart::kWithLeader);
    if (!OpenEvent(tid, cpu, index, attr, leader)) return false;
    if (slot.is_leader) leader = slot.fd.get();
  }
  return true;
}

bool EventSet::OpenEvent(pid_t tid, Cpu& cpu, size_t event, perf::Attr attr, int leader) {
  // An event that is opened again goes on with the period that it had begun, where the kernel allows that.
  Slot& slot = cpu.slots[event];
  const uint64_t period = attr.period;
  if (period != 0) attr.period -= slot.earlier.value % period;

  slot.fd = OpenPerfEvent(attr, tid, cpu.number, leader);
  if (!slot.fd) return false;
  if (period == 0) return true;
  if (attr.period != period) ChangePeriod(slot.fd, period);

  if (!ConnectToSampleRing(slot.fd, cpu)) return false;
  // The id is read with the counts, since the ioctl for it needs Linux 3.12.
  ids_.Add(ReadEventCounts(slot.fd.get()).id, {&events_[event], cpu.origin});
  return true;
}

// The first sampled event of a CPU gets the ring, and all others write to that.
bool EventSet::ConnectToSampleRing(const UniqueFd& event, Cpu& cpu) {
  if (cpu.ring_event >= 0) return RedirectRecords(event, cpu.ring_event);

  cpu.ring_event = event.get();
  return MapRing(event, plan_.sample_ring_bytes, cpu.sample_ring);
}

bool EventSet::MapRing(const UniqueFd& event, size_t bytes, std::unique_ptr<PerfRing>& ring) {
  ring = PerfRing::Map(event.get(), bytes);
  was_ring_refused_ = ring == nullptr;
  return ring != nullptr;
}

size_t EventSet::AddedDescriptorCount() const {
  const std::lock_guard<std::mutex> lock(mutex_);
  return added_cpus_.size() * DescriptorsOfOneCpu();
}

size_t EventSet::added_thread_count() const {
  const std::lock_guard<std::mutex> lock(mutex_);
  return added_thread_count_;
}

void EventSet::CloseAdded(size_t first_origin, size_t last_origin) {
  const std::lock_guard<std::mutex> lock(mutex_);
  const auto is_closed = [&](const Cpu& cpu) {
    return cpu.origin >= first_origin && cpu.origin <= last_origin;
  };
  for (const Cpu& cpu : added_cpus_) {
    if (!is_closed(cpu)) continue;
    for (size_t event = 0; event < events_.size(); ++event) {
      AddEventCounts(CountsOnCpu(event, cpu), counts_of_closed_threads_[event]);
      if (cpu.slots[event].fd) ids_.Retire(ReadEventCounts(cpu.slots[event].fd.get()).id);
    }
  }
  added_cpus_.erase(std::remove_if(added_cpus_.begin(), added_cpus_.end(), is_closed), added_cpus_.end());
}

void EventSet::CloseAddedSince(size_t descriptor_count) {
  const std::lock_guard<std::mutex> lock(mutex_);
  added_cpus_.resize(descriptor_count / DescriptorsOfOneCpu());
}

// A ring wakes every event that writes to it, but an event whose tasks have all ended is of no use to poll.
// So the events of the thread that was added last stand by for those of the first.
std::vector<int> EventSet::WakingDescriptors() const {
  std::vector<int> descriptors;
  for (const Cpu& cpu : cpus_) {
    descriptors.push_back(cpu.task_event.get());
    descriptors.push_back(cpu.ring_event);
  }

  const std::lock_guard<std::mutex> lock(mutex_);
  const size_t first_of_last_thread = added_cpus_.size() - std::min(added_cpus_.size(), cpus_.size());
  for (size_t index = first_of_last_thread; index < added_cpus_.size(); ++index) {
    descriptors.push_back(added_cpus_[index].task_event.get());
    descriptors.push_back(added_cpus_[index].slots.front().fd.get());
  }
  return descriptors;
}

EventCounts EventSet::Counts(size_t event) const {
  // An event and the task event are switched a moment apart. So a shortfall of up to one part in this many is
  // not taken for multiplexing.
  constexpr uint64_t kToleratedParts = 200;

  const std::lock_guard<std::mutex> lock(mutex_);
  EventCounts sum = counts_of_closed_threads_[event];
  for (const Cpu& cpu : cpus_) AddEventCounts(CountsOnCpu(event, cpu), sum);
  for (const Cpu& cpu : added_cpus_) AddEventCounts(CountsOnCpu(event, cpu), sum);

  if (sum.running_ns >= sum.enabled_ns - sum.enabled_ns / kToleratedParts) sum.enabled_ns = sum.running_ns;
  return sum;
}

EventCounts EventSet::CountsOnCpu(size_t event, const Cpu& cpu) const {
  const EventSpec& spec = events_[event].spec;
  if (CodeFor(spec, cpu.number) == nullptr) return {};
  const Slot& slot = cpu.slots[event];
  EventCounts counts = slot.earlier;
  if (slot.fd) AddEventCounts(ReadEventCounts(slot.fd.get()), counts);

  // The kernel takes a CPU's event for enabled whenever its task runs on any CPU, and knows nothing of our
  // turns. The time for which it could have counted is that for which an event that needs no counter ran on
  // the same CPU.
  const UniqueFd& timekeeper = cpu.task_event ? cpu.task_event : cpu.slots.front().fd;
  counts.enabled_ns = NeedsCounter(spec) ? ReadEventCounts(timekeeper.get()).running_ns : 0;
  return counts;
}

void EventSet::Enable(size_t event) const {
  ForEachCpu([&](const Cpu& cpu) {
    if (cpu.slots[event].is_leader && IsInTurn(event, cpu)) EnableEvent(cpu.slots[event].fd);
  });
}

void EventSet::Disable(size_t event) const {
  ForEachCpu([&](const Cpu& cpu) {
    if (cpu.slots[event].is_leader) DisableEvent(cpu.slots[event].fd);
  });
}

void EventSet::EnableTaskRecords() const {
  ForEachCpu([](const Cpu& cpu) { EnableEvent(cpu.task_event); });
}

}  // namespace xprof
