#include "drivers/perf_event/event_set.h"

#include <sys/ioctl.h>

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

bool RedirectRecords(const UniqueFd& event, int event_with_ring) {
  return ioctl(event.get(), perf::kIocSetOutput, event_with_ring) == 0;
}

void SendToEvent(const UniqueFd& event, unsigned long request) {
  if (event) ioctl(event.get(), request, /*flags=*/0);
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
  if (error == EMFILE) {
    return {"too few file descriptors for the events of every CPU", "raise 'ulimit -Hn' on the target"};
  }
  return {"the kernel refuses the sampling event (" + ErrnoText(error) + ")",
          "run 'xprof -self-test' on this target"};
}

EventSet::EventSet(const PerfFeatures& features, const RingPlan& plan, const SamplingRequest& request,
                   std::vector<SampledEvent> events)
    : attrs_(features, plan, request), plan_(plan), reach_(request.reach), events_(std::move(events)) {}

Problem EventSet::Open(pid_t tid, const std::vector<int>& cpus) {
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

  cpu.task_event = OpenPerfEvent(attrs_.ForTaskRecords(start), tid, cpu.number);
  if (!cpu.task_event) return false;
  const bool has_task_ring = is_first_thread ? MapRing(cpu.task_event, plan_.task_ring_bytes, cpu.task_ring)
                                             : RedirectRecords(cpu.task_event, ring_owner->task_event.get());
  if (!has_task_ring) return false;

  int leader = kNoGroupLeader;
  for (const SampledEvent& event : events_) {
    if (event.leads_group) leader = kNoGroupLeader;
    cpu.events.emplace_back();
    const EventCode* code = CodeFor(event.spec, cpu.number);
    if (code == nullptr) continue;

    UniqueFd& fd = cpu.events.back();
    fd = OpenPerfEvent(attrs_.ForEvent(event, *code, start), tid, cpu.number, leader);
    if (!fd) return false;
    if (leader == kNoGroupLeader) leader = fd.get();
    if (!event.spec.metric.IsSampled()) continue;

    if (!ConnectToSampleRing(fd, cpu)) return false;
    // The id is read with the counts, since the ioctl for it needs Linux 3.12.
    ids_.Add(ReadEventCounts(fd.get()).id, {&event, /*origin=*/added_thread_count_});
  }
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
    descriptors.push_back(added_cpus_[index].events.front().get());
  }
  return descriptors;
}

EventCounts EventSet::Counts(size_t event) const {
  // An event and the task event are switched a moment apart. So a shortfall of up to one part in this many is
  // not taken for multiplexing.
  constexpr uint64_t kToleratedParts = 200;

  const bool may_be_multiplexed = events_[event].spec.codes[0].type != perf::kTypeSoftware;
  EventCounts sum;
  ForEachCpu([&](const Cpu& cpu) {
    if (!cpu.events[event]) return;
    // The kernel takes a CPU's event for enabled whenever its task runs on any CPU. The time for which it
    // could have counted is that for which the task event, which needs no counter, ran on the same CPU.
    if (may_be_multiplexed) sum.enabled_ns += ReadEventCounts(cpu.task_event.get()).running_ns;
    const EventCounts counts = ReadEventCounts(cpu.events[event].get());
    sum.value += counts.value;
    sum.running_ns += counts.running_ns;
    sum.lost += counts.lost;
  });

  if (sum.running_ns >= sum.enabled_ns - sum.enabled_ns / kToleratedParts) sum.enabled_ns = sum.running_ns;
  return sum;
}

void EventSet::Enable(size_t event) const {
  ForEachCpu([&](const Cpu& cpu) { SendToEvent(cpu.events[event], perf::kIocEnable); });
}

void EventSet::Disable(size_t event) const {
  ForEachCpu([&](const Cpu& cpu) { SendToEvent(cpu.events[event], perf::kIocDisable); });
}

void EventSet::EnableTaskRecords() const {
  ForEachCpu([](const Cpu& cpu) { SendToEvent(cpu.task_event, perf::kIocEnable); });
}

}  // namespace xprof
