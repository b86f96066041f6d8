#include "drivers/perf_event/event_set.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "drivers/perf_event/pmus.h"
#include "drivers/perf_format/perf_records.h"

namespace xprof {

EventSet::EventSet(const PerfFeatures& features, const RingPlan& plan, const SamplingRequest& request,
                   std::vector<SampledEvent> events)
    : features_(features),
      plan_(plan),
      events_(std::move(events)),
      request_(request),
      sample_type_(kCommonSampleFields) {
  if (request.stacks) sample_type_ |= perf::kSampleCallchain;
  if (request.stacks && features.stack_copies) sample_type_ |= perf::kSampleRegsUser | perf::kSampleStackUser;
}

int EventSet::Open(pid_t pid, const std::vector<int>& cpus) {
  for (const int number : cpus) {
    cpus_.emplace_back();
    cpus_.back().number = number;
    if (!OpenCpu(pid, cpus_.back(), nullptr)) return errno;
  }
  return 0;
}

int EventSet::AddThread(pid_t tid) {
  const std::lock_guard<std::mutex> lock(mutex_);
  ++thread_count_;
  for (const Cpu& owner : cpus_) {
    of_other_threads_.emplace_back();
    of_other_threads_.back().number = owner.number;
    if (OpenCpu(tid, of_other_threads_.back(), &owner)) continue;
    const int error = errno;
    of_other_threads_.pop_back();
    return error;
  }
  return 0;
}

size_t EventSet::AddedDescriptorCount() const {
  const std::lock_guard<std::mutex> lock(mutex_);
  return of_other_threads_.size() * (events_.size() + 1);
}

// A ring wakes every event that writes to it, but an event whose tasks have ended is of no use to poll. So
// the thread that was added last stands by for the first.
std::vector<int> EventSet::WakingDescriptors() const {
  std::vector<int> descriptors;
  for (const Cpu& cpu : cpus_) descriptors.insert(descriptors.end(), {cpu.task_event.get(), cpu.ring_event});
  const std::lock_guard<std::mutex> lock(mutex_);
  const size_t count = of_other_threads_.size();
  for (size_t index = count - std::min(count, cpus_.size()); index < count; ++index) {
    const Cpu& cpu = of_other_threads_[index];
    descriptors.insert(descriptors.end(), {cpu.task_event.get(), cpu.events.front().get()});
  }
  return descriptors;
}

size_t EventSet::OriginOf(uint64_t kernel_id) const {
  const std::lock_guard<std::mutex> lock(mutex_);
  return event_by_id_.at(kernel_id).second;
}

const SampledEvent* EventSet::EventOf(uint64_t kernel_id) const {
  const std::lock_guard<std::mutex> lock(mutex_);
  const auto found = event_by_id_.find(kernel_id);
  return found != event_by_id_.end() ? &events_[found->second.first] : nullptr;
}

EventCounts EventSet::Counts(size_t event) const {
  const bool needs_counter = events_[event].spec.codes[0].type != perf::kTypeSoftware;
  EventCounts sum;
  ForEachCpu([&](const Cpu& cpu) {
    if (!cpu.events[event]) return;
    // A CPU's event is enabled whenever a task runs anywhere. What it could have run is what the task event
    // did.
    if (needs_counter) sum.enabled_ns += ReadEventCounts(cpu.task_event.get()).running_ns;
    const EventCounts counts = ReadEventCounts(cpu.events[event].get());
    sum.value += counts.value;
    sum.running_ns += counts.running_ns;
    sum.lost += counts.lost;
  });
  // The two are switched a moment apart.
  if (sum.running_ns >= sum.enabled_ns - sum.enabled_ns / 200) sum.enabled_ns = sum.running_ns;
  return sum;
}

void EventSet::Switch(size_t event, bool is_on) const {
  ForEachCpu([&](const Cpu& cpu) {
    ioctl(cpu.events[event].get(), is_on ? perf::kIocEnable : perf::kIocDisable, 0);
  });
}

void EventSet::EnableTaskRecords() const {
  ForEachCpu([](const Cpu& cpu) { ioctl(cpu.task_event.get(), perf::kIocEnable, 0); });
}

perf::Attr EventSet::CommonAttr() const {
  perf::Attr attr;
  attr.sample_type = kCommonSampleFields;
  attr.read_format = kEventCountsFormat | (features_.lost_counts ? uint64_t{perf::kReadLost} : 0);
  attr.flags = perf::kDisabled | perf::kInherit | perf::kSampleIdAll | perf::kWatermark;
  const bool awaits_exec = request_.reach == SamplingRequest::Reach::kNewProcess && thread_count_ == 0;
  if (awaits_exec) attr.flags |= perf::kEnableOnExec;
  if (!features_.kernel_samples) attr.flags |= perf::kExcludeKernel | perf::kExcludeHypervisor;
  if (features_.monotonic_clock) {
    attr.flags |= perf::kUseClockId;
    attr.clock_id = CLOCK_MONOTONIC;
  }
  return attr;
}

perf::Attr EventSet::TaskAttr() const {
  perf::Attr attr = CommonAttr();
  attr.type = perf::kTypeSoftware;
  attr.config = features_.dummy_event ? perf::kDummy : perf::kCpuClock;  // Without a period it only counts.
  attr.flags |= perf::kMmap | perf::kComm | perf::kTask;
  if (features_.mmap2) attr.flags |= perf::kMmap2 | perf::kCommExec;
  attr.wakeup = 1;  // On every record, so that a file is opened before it can be replaced.
  return attr;
}

perf::Attr EventSet::SampleAttr(const EventSpec& event, const EventCode& code) const {
  perf::Attr attr = CommonAttr();
  Encode(event, code, attr);
  if (request_.starts_paused && !request_.measures_waits) attr.flags &= ~uint64_t{perf::kEnableOnExec};
  if (event.metric.id == kCpuTimeMetric && request_.measures_waits) attr.flags |= perf::kSwitchRecords;
  if (event.metric.id == kCpuTimeMetric && request_.reach == SamplingRequest::Reach::kSystem)
    attr.flags |= perf::kExcludeIdle;
  if (attr.period == 0) return attr;
  attr.sample_type = sample_type_;
  attr.wakeup = static_cast<uint32_t>(plan_.sample_ring_bytes / 4);
  if ((sample_type_ & perf::kSampleStackUser) != 0) {
    attr.flags |= perf::kExcludeCallchainUser;
    // Newer kernels want this said, or they ask for the right to see kernel addresses.
    if (!features_.kernel_samples) attr.flags |= perf::kExcludeCallchainKernel;
    attr.sample_regs_user = SampledRegisterMask(kNativeArchitecture);
    attr.sample_stack_user = plan_.stack_copy_bytes;
  }
  return attr;
}

bool EventSet::OpenCpu(pid_t pid, Cpu& cpu, const Cpu* ring_owner) {
  const int number = cpu.number;
  cpu.task_event = OpenPerfEvent(TaskAttr(), pid, number);
  if (!cpu.task_event) return false;
  if (ring_owner != nullptr
          ? ioctl(cpu.task_event.get(), perf::kIocSetOutput, ring_owner->task_event.get()) != 0
          : !MapRing(cpu.task_event, plan_.task_ring_bytes, cpu.task_ring))
    return false;
  if (ring_owner != nullptr) cpu.ring_event = ring_owner->ring_event;
  int leader = -1;
  for (size_t index = 0; index < events_.size(); ++index) {
    if (events_[index].leads_group) leader = -1;
    const EventCode* code = CodeFor(events_[index].spec, number);
    cpu.events.emplace_back();
    if (code == nullptr) continue;
    const UniqueFd& event = cpu.events.back() =
        OpenPerfEvent(SampleAttr(events_[index].spec, *code), pid, number, leader);
    if (!event) return false;
    if (leader < 0) leader = event.get();
    if (events_[index].spec.metric.period == 0) continue;
    if (cpu.ring_event < 0) cpu.ring_event = event.get();
    const bool has_ring = cpu.ring_event != event.get()
                              ? ioctl(event.get(), perf::kIocSetOutput, cpu.ring_event) == 0
                              : MapRing(event, plan_.sample_ring_bytes, cpu.sample_ring);
    if (!has_ring) return false;
    event_by_id_[ReadEventCounts(event.get()).id] = {index,
                                                     thread_count_};  // The ioctl for ids needs Linux 3.12.
  }
  return true;
}

bool EventSet::MapRing(const UniqueFd& event, size_t bytes, std::unique_ptr<PerfRing>& ring) {
  ring = PerfRing::Map(event.get(), bytes);
  ring_refused_ = !ring;
  return !ring_refused_;
}

}  // namespace xprof
