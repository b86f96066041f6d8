#include "drivers/perf/perf_driver.h"

#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "drivers/perf/running_tasks.h"
#include "drivers/waits/preemption_probe.h"
#include "target/system/proc_files.h"
#include "target/system/thread_priority.h"

namespace xprof {
namespace {

using Reach = SamplingRequest::Reach;
using Phase = SampledEvent::Phase;

constexpr uint32_t kHoldTimeMetric = 220;

bool IsMapping(const perf::RecordHeader& header) {
  return header.type == perf::kRecordMmap || header.type == perf::kRecordMmap2;
}

Problem ExplainOpenFailure(int error, bool ring_refused, Reach reach) {
  if (!ring_refused && reach != Reach::kNewProcess && (error == EACCES || error == EPERM)) {
    if (reach == Reach::kRunningProcess)
      return {"this user may not watch that process", "run xprof as its owner, or as root"};
    return {"this user may not sample the whole system",
            "run as root, or 'sudo sysctl kernel.perf_event_paranoid=0' on the target"};
  }
  if (ring_refused) {
    return {
        "not even the smallest sample buffers fit in this user's locked memory (" + ErrnoText(error) + ")",
        "raise 'ulimit -l', or run 'sudo sysctl kernel.perf_event_mlock_kb=2048' on the target"};
  }
  if (error == EMFILE)
    return {"too few file descriptors for the events of every CPU", "raise 'ulimit -Hn' on the target"};
  return {"the kernel refuses the sampling event (" + ErrnoText(error) + ")",
          "run 'xprof -self-test' on this target"};
}

}  // namespace

PerfDriver::PerfDriver(PerfFeatures features, SamplingRequest request, SampleSink& sink)
    : features_(std::move(features)), request_(std::move(request)), sink_(sink) {}

PerfDriver::~PerfDriver() { StopThreads(); }

Problem PerfDriver::Open(pid_t pid) {
  if (features_.unusable) return features_.unusable;
  if (request_.measures_waits && !features_.switch_records)
    return {"this kernel does not record context switches", "use Linux 4.17 or later"};
  pid_ = pid;
  if (!features_.monotonic_clock) clock_offset_ns_ = MeasurePerfClockOffset();
  // This user's other profilers draw on the same allowance, so the plan may still be too large.
  for (MachineLimits limits = ReadMachineLimits();; limits.lockable_bytes = LockedBytes(plan_, limits) - 1) {
    plan_ = PlanRings(limits, request_.interval_ns);
    if (request_.stack_bytes != 0)
      plan_.stack_copy_bytes = static_cast<uint32_t>(
          std::min<uint64_t>(plan_.stack_copy_bytes, (request_.stack_bytes + 7) / 8 * 8));
    if (request_.reach != Reach::kNewProcess || request_.starts_paused) plan_.fast_interval_ns = 0;
    events_.reset();
    events_ = std::make_unique<EventSet>(features_, plan_, request_, ChooseEvents());
    const pid_t first_tid = request_.reach == Reach::kSystem ? -1 : LiveThreadOf(pid);
    int error = events_->Open(first_tid, OnlineCpus());
    if (error == 0 && request_.reach == Reach::kRunningProcess)
      error = OpenOtherThreads(pid, first_tid, *events_);
    if (error == 0) break;
    const bool can_shrink = events_->ring_refused() && LockedBytes(plan_, limits) <= limits.lockable_bytes;
    if (!can_shrink) return ExplainOpenFailure(error, events_->ring_refused(), request_.reach);
  }
  has_added_threads_ = request_.reach == Reach::kRunningProcess;
  is_paused_ = request_.starts_paused;
  if (request_.reach == Reach::kNewProcess) escapes_.AwaitExecOf(static_cast<uint32_t>(pid));
  fast_event_is_on_ = events_->events().back().phase == Phase::kFast;
  parser_ = std::make_unique<SampleParser>(kNativeArchitecture, events_->sample_type(),
                                           SampledRegisterMask(kNativeArchitecture));
  queue_ = std::make_unique<RecordQueue>(*parser_, size_t{RecordQueue::kDefaultCapacityBytes});
  if (request_.measures_waits) waits_ = std::make_unique<Waits>(*parser_, sink_);
  // A process that we did not start is never stopped: our death at that moment could end it.
  if (request_.reach == Reach::kNewProcess && request_.stacks && features_.stack_copies &&
      (request_.stack_bytes == 0 || request_.stack_bytes > plan_.stack_copy_bytes)) {
    deep_ = std::make_unique<DeepStacks>(*events_, plan_.stack_copy_bytes, request_.stack_bytes, sink_,
                                         [this] { AwaitMappings(); });
  }
  return {};
}

std::vector<SampledEvent> PerfDriver::ChooseEvents() const {
  std::vector<SampledEvent> events;
  for (const EventGroup& group : request_.groups) {
    for (const EventSpec& event : group.events)
      events.push_back({event, Phase::kAlways, &event == group.events.data()});
  }
  if (request_.measures_waits && request_.stacks && features_.kernel_samples)
    events.push_back({Waits::StackEvent(), Phase::kWaitStacks});
  if (!request_.samples_clock) return events;
  const auto clock = [](uint64_t period, Phase phase) {
    return SampledEvent{
        {{kCpuTimeMetric, "CPU Time", Unit::kNanoseconds, period}, {{perf::kTypeSoftware, perf::kCpuClock}}},
        phase};
  };
  events.insert(events.begin(),
                clock(plan_.interval_ns, plan_.fast_interval_ns == 0 ? Phase::kAlways : Phase::kAfterFast));
  if (plan_.fast_interval_ns != 0) events.push_back(clock(plan_.fast_interval_ns, Phase::kFast));
  return events;
}

DriverDescription PerfDriver::Describe() const {
  DriverDescription description{"perf_event", features_.kernel_samples, {}};
  for (const SampledEvent& event : events_->events()) {
    if (event.phase != Phase::kFast && event.phase != Phase::kWaitStacks)
      description.metrics.push_back(event.spec.metric);
  }
  for (const MetricRecord& metric : waits_ ? Waits::Metrics() : std::vector<MetricRecord>())
    description.metrics.push_back(metric);
  if (deep_)
    description.metrics.push_back(
        {kHoldTimeMetric, kHoldTimeName, Unit::kNanoseconds, 0, MetricKind::kCountedOnly});
  return description;
}

void PerfDriver::TakeInRunningTasks() {
  const uint64_t now_ns = NowNs();
  events_->EnableTaskRecords();
  for (const pid_t pid : request_.reach == Reach::kSystem ? ListProcesses() : std::vector<pid_t>{pid_})
    DescribeRunning(pid, now_ns, sink_);
  if (!request_.starts_paused || waits_) SetPaused(false);
  if (waits_) waits_->AddBlockedThreads(pid_, NowNs());
  if (!request_.stacks) return;
  const std::string text = "Running processes are never stopped, so stacks of over " +
                           std::to_string(plan_.stack_copy_bytes >> 10) + " KiB are cut.";
  sink_.OnTopicalNote({Severity::kNote, text, NoteTopic::kCallers});
}

// Waits need their records through a pause, since one may begin in it and end after.
void PerfDriver::SetPaused(bool is_paused) {
  const std::lock_guard<std::mutex> lock(switch_mutex_);
  is_paused_ = is_paused;
  for (size_t index = 0; index < events_->events().size() && !(is_paused && waits_); ++index) {
    if (events_->events()[index].phase != Phase::kFast) events_->Switch(index, !is_paused);
  }
}

void PerfDriver::Start() {
  if (request_.reach != Reach::kNewProcess) TakeInRunningTasks();
  if (waits_ && request_.stacks && (!features_.kernel_samples || request_.reach != Reach::kNewProcess))
    waits_->PollStacks(pid_);
  drainer_ = std::thread([this] { DrainUntilStopped(); });
  deliverer_ = std::thread([this] { DeliverUntilClosed(); });
}

void PerfDriver::OnChildStatus(pid_t tid, int status) {
  if (deep_) deep_->OnChildStatus(tid, status);
}

void PerfDriver::AwaitMappings() const {
  const auto has_records = [](const EventSet::Cpu& cpu) { return !cpu.task_ring->IsEmpty(); };
  const uint64_t deadline_ns = NowNs() + 20 * kMillisecond;
  while (
      (std::any_of(events_->cpus().begin(), events_->cpus().end(), has_records) || queued_mappings_ != 0) &&
      NowNs() < deadline_ns)
    usleep(50);
}

uint64_t PerfDriver::OnTime(uint64_t now_ns) {
  if (deep_) deep_->Tend();
  if (!fast_event_is_on_) return Driver::OnTime(now_ns);
  const uint64_t end_ns = fast_end_ns_;
  if (end_ns == 0) return now_ns + kFastPhaseNs / 2;
  if (now_ns < end_ns) return end_ns;
  // A task forked during the first call can copy the event's old state.
  for (int round = 0; round < 2; ++round) events_->Switch(events_->events().size() - 1, false);
  fast_event_is_on_ = false;
  return Driver::OnTime(now_ns);
}

void PerfDriver::Finish() {
  StopThreads();
  if (deep_) deep_->Finish();
  ReportUnreportedLoss();
  if (!waits_) return;
  waits_->Finish(NowNs());
  waits_->CheckPreemption(KernelMarksPreemption);
  for (size_t index = 0; index < events_->events().size(); ++index) {
    const SampledEvent& event = events_->events()[index];
    if (event.spec.metric.id == kCpuTimeMetric && event.phase != Phase::kFast)
      waits_->CheckCost(events_->Counts(index).value, request_.stacks && features_.kernel_samples);
  }
}

// The kernel reports a loss only with the next record that fits, and there may have been none.
void PerfDriver::ReportUnreportedLoss() {
  uint64_t lost = 0;
  for (size_t index = 0; index < events_->events().size(); ++index) lost += events_->Counts(index).lost;
  if (lost <= reported_lost_samples_) return;
  // That count may also hold the periods that a late timer skipped, as on Linux 7.3.
  const bool lacked_room = std::any_of(
      events_->cpus().begin(), events_->cpus().end(),
      [](const EventSet::Cpu& cpu) { return cpu.sample_ring && cpu.sample_ring->WasEverNearlyFull(); });
  sink_.OnLoss(lacked_room ? LossKind::kRingFull : LossKind::kNotTaken, lost - reported_lost_samples_);
}

std::vector<TotalRecord> PerfDriver::Totals() {
  std::vector<TotalRecord> totals;
  for (size_t index = 0; index < events_->events().size(); ++index) {
    const SampledEvent& event = events_->events()[index];
    if (event.phase == Phase::kFast || event.phase == Phase::kWaitStacks) continue;
    if (request_.reach == Reach::kSystem && event.spec.metric.id == kCpuTimeMetric)
      continue;  // It counts idle time too.
    const EventCounts counts = events_->Counts(index);
    const uint64_t own = deep_ ? std::min(counts.value, deep_->OwnWeight(event.spec.metric.id)) : 0;
    totals.push_back({event.spec.metric.id, counts.value - own, counts.enabled_ns, counts.running_ns});
  }
  if (deep_) totals.push_back({kHoldTimeMetric, deep_->held_ns()});
  return totals;
}

void PerfDriver::StopThreads() {
  if (!drainer_.joinable()) return;
  stop_.write_end.Reset();
  drainer_.join();
  if (deliverer_.joinable()) deliverer_.join();
}

void PerfDriver::DrainUntilStopped() {
  MakeThreadPrompt();
  std::vector<pollfd> watched;
  for (bool stopping = false; !stopping;) {
    if (watched.empty()) {
      watched.push_back({stop_.read_end.get(), POLLIN, 0});
      for (const int descriptor : events_->WakingDescriptors()) watched.push_back({descriptor, POLLIN, 0});
    }
    const uint64_t drain_gap_ns = DrainGapNs(NowNs() - last_task_news_ns_);
    const timespec timeout = ToTimespec(std::min(drain_gap_ns, escapes_.PatienceNs(NowNs())));
    ppoll(watched.data(), watched.size(), &timeout, nullptr);
    stopping = watched[0].revents != 0;
    for (pollfd& entry : watched) {
      if ((entry.revents & (POLLHUP | POLLERR)) != 0) entry.fd = -1;  // It would stay ready for ever.
    }
    // The second pass finds little, and lets the sorter release the first.
    DrainPass();
    DrainPass();
    for (const uint32_t pid : escapes_.EndPass(NowNs())) {
      if (ResumeSampling(pid)) watched.clear();
    }
  }
  queue_->Close();
}

void PerfDriver::DrainPass() {
  for (const EventSet::Cpu& cpu : events_->cpus()) {
    cpu.task_ring->Drain([this](perf::RecordHeader header, ByteReader body) {
      last_task_news_ns_ = NowNs();
      if (header.type == perf::kRecordLost) header.type = kRecordLostTasks;
      if (request_.reach != Reach::kSystem) escapes_.OnTaskRecord(header, body);
      if (queue_->Add(header, body) && IsMapping(header)) OnMappingQueued(header, body);
    });
    if (cpu.sample_ring) DrainSamples(*cpu.sample_ring);
  }
  queue_->EndPass();
}

void PerfDriver::OnMappingQueued(const perf::RecordHeader& header, ByteReader body) {
  ++queued_mappings_;
  TaskId task;
  Mapping mapping;
  if (ParseMapping(header, body, task, mapping))
    early_holds_.Hold(RecordTime(header, body) + clock_offset_ns_, task, mapping);
}

// The kernel's own record of a loss comes only after it, when other CPUs' records have been misread already.
void PerfDriver::DrainSamples(PerfRing& ring) {
  uint64_t last_time = 0;
  const bool was_full = ring.Drain([&](const perf::RecordHeader& header, ByteReader body) {
    last_time = RecordTime(header, body);
    queue_->Add(header, body);
  });
  if (was_full && waits_) queue_->AddSwitchLoss(last_time, NowNs() - clock_offset_ns_);
}

// Gives new events to a process that has lost its own. They stay open, so their number has a bound.
bool PerfDriver::ResumeSampling(uint32_t pid) {
  constexpr uint64_t kPartsOfDescriptors = 4;
  if (events_->AddedDescriptorCount() > ReadMachineLimits().descriptor_limit / kPartsOfDescriptors)
    return false;
  has_added_threads_ = true;
  const size_t before = events_->AddedDescriptorCount();
  OpenOtherThreads(static_cast<pid_t>(pid), /*opened_tid=*/0, *events_);
  if (events_->AddedDescriptorCount() == before) return false;
  queue_->AddResumed(pid, NowNs() - clock_offset_ns_);
  events_->EnableTaskRecords();
  const std::lock_guard<std::mutex> lock(switch_mutex_);
  for (size_t index = 0; index < events_->events().size() && (!is_paused_ || waits_); ++index) {
    if (events_->events()[index].phase != Phase::kFast) events_->Switch(index, /*is_on=*/true);
  }
  return true;
}

void PerfDriver::DeliverUntilClosed() {
  for (bool more = true; more;) {
    more = queue_->Deliver([this](const QueuedRecord& record) { Deliver(record); });
    sink_.OnLoss(LossKind::kAgentBusy, queue_->TakeDropCount());
    const uint64_t task_drops = queue_->TakeTaskDropCount();
    if (task_drops == 0) continue;
    sink_.OnLoss(LossKind::kMappings, task_drops);
    RecoverMappings(NowNs());
  }
}

void PerfDriver::Deliver(const QueuedRecord& record) {
  const uint64_t time_ns = record.time + clock_offset_ns_;
  if (fast_end_ns_ == 0) fast_end_ns_ = time_ns + kFastPhaseNs;
  ByteReader body = record.body;
  switch (record.header.type) {
    case perf::kRecordSample:
      return DeliverSample(record, time_ns);
    case perf::kRecordSwitch:
      return waits_->OnSwitch(record.header, body, time_ns);
    case kRecordSwitchLossBegins:
      return waits_->OnLossBegin(time_ns);
    case kRecordSwitchLossEnds:
      return waits_->OnLossEnd(time_ns);
    case perf::kRecordThrottle:
      return sink_.OnLoss(LossKind::kThrottled, 1);
    case perf::kRecordLost: {
      const uint64_t count = body.Fixed<perf::LostRecord>().lost;
      reported_lost_samples_ += count;
      return sink_.OnLoss(LossKind::kRingFull, count);
    }
    case kRecordLostTasks:
      sink_.OnLoss(LossKind::kMappings, body.Fixed<perf::LostRecord>().lost);
      return RecoverMappings(time_ns);
    case kRecordResumed:
      fast_end_ns_ = std::min<uint64_t>(fast_end_ns_, time_ns);  // Its fast event stays off.
      return DescribeRunning(static_cast<pid_t>(body.Fixed<uint32_t>()), time_ns, sink_);
    case perf::kRecordMmap:
    case perf::kRecordMmap2:
      return DeliverMapping(record, time_ns);
    default:
      return DeliverTaskChange(record, time_ns);
  }
}

void PerfDriver::DeliverMapping(const QueuedRecord& record, uint64_t time_ns) {
  TaskId task;
  Mapping mapping;
  if (ParseMapping(record.header, record.body, task, mapping)) {
    const UniqueFd held_file = early_holds_.Take(time_ns, mapping);
    sink_.OnMapping(time_ns, task, mapping);
  }
  --queued_mappings_;
}

void PerfDriver::DeliverTaskChange(const QueuedRecord& record, uint64_t time_ns) {
  const perf::RecordHeader& header = record.header;
  if (header.type == perf::kRecordExit) {
    const TaskId task = SubjectOf(header, record.body);
    live_pids_.erase(task.pid);  // Its next sample, if any, puts it back.
    pids_of_32_bits_.erase(task.pid);
    origins_.erase(task.tid);
    if (waits_) waits_->OnExit(task.tid);
    if (deep_) deep_->Forget(task.tid);
  }
  const bool may_be_exec =
      header.type == perf::kRecordComm && (!features_.mmap2 || (header.misc & perf::kMiscCommExec) != 0);
  if (deep_ && may_be_exec) deep_->Forget(SubjectOf(header, record.body).tid);
  DeliverTaskRecord(header, record.body, time_ns, features_.mmap2, sink_);
}

void PerfDriver::DeliverSample(const QueuedRecord& record, uint64_t time_ns) {
  if (!parser_->Parse(record.header, record.body, sample_)) return sink_.OnLoss(LossKind::kRingFull, 1);
  const SampledEvent* event = events_->EventOf(sample_.head.event_id);
  if (event == nullptr) return sink_.OnLoss(LossKind::kRingFull, 1);
  if (request_.reach == Reach::kSystem && sample_.raw.task.pid == 0) return;  // An idle CPU.
  if (has_added_threads_) {
    const size_t origin = events_->OriginOf(sample_.head.event_id);
    if (origins_.emplace(sample_.raw.task.tid, origin).first->second != origin) return;
  }
  if (event->phase == Phase::kWaitStacks)
    return waits_->OnStack(record.header, record.body, sample_.raw.task.tid);
  // Both clocks run from the start, so the slow one takes over at a random phase and no time is counted
  // twice.
  if (event->phase == (time_ns < fast_end_ns_ ? Phase::kAfterFast : Phase::kFast)) return;
  RawSample& raw = sample_.raw;
  raw.time_ns = time_ns;
  raw.metric = event->spec.metric.id;
  raw.weight = event->spec.metric.period;
  raw.memory_was_cut = record.was_cut;
  live_pids_.insert(raw.task.pid);
  raw.is_capped = request_.stack_bytes != 0 && request_.stack_bytes <= plan_.stack_copy_bytes;
  if (sample_.is_of_32_bit_code && pids_of_32_bits_.insert(raw.task.pid).second) {
    const std::string name = NameOf({raw.task.pid, raw.task.pid});
    sink_.OnGap({GapCause::k32Bit, name.empty() ? "one that ended at once" : name});
  }
  if (deep_) {
    deep_->Deliver(raw);
  } else {
    sink_.OnSample(raw);
  }
}

void PerfDriver::RecoverMappings(uint64_t time_ns) {
  for (const uint32_t pid : live_pids_) {
    const pid_t tid = LiveThreadOf(static_cast<pid_t>(pid));
    const std::vector<Mapping> mappings = ReadExecutableMappings(tid);
    if (!mappings.empty()) sink_.OnAllMappings(time_ns, {pid, static_cast<uint32_t>(tid)}, mappings);
  }
}

}  // namespace xprof
