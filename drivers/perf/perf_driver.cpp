#include "drivers/perf/perf_driver.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <string>
#include <utility>

#include "drivers/perf/event_choice.h"
#include "drivers/perf/running_tasks.h"
#include "drivers/perf_event/clock_events.h"
#include "drivers/perf_event/descriptor_plan.h"
#include "drivers/perf_event/turns.h"
#include "drivers/waits/preemption_probe.h"
#include "target/arch/arch.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

using Reach = SamplingRequest::Reach;

bool HasUnreadTaskRecords(const EventSet& events) {
  const auto has_records = [](const EventSet::Cpu& cpu) { return !cpu.task_ring->IsEmpty(); };
  return std::any_of(events.cpus().begin(), events.cpus().end(), has_records);
}

bool WasAnySampleRingNearlyFull(const EventSet& events) {
  const auto was_full = [](const EventSet::Cpu& cpu) {
    return cpu.sample_ring && cpu.sample_ring->WasEverNearlyFull();
  };
  return std::any_of(events.cpus().begin(), events.cpus().end(), was_full);
}

// The events of whole CPUs are in a list for each CPU, which every kernel rotates fairly.
bool NeedsOwnTurns(const SamplingRequest& request, const MachineLimits& limits) {
  if (request.reach == Reach::kSystem || limits.cpu_count == 1) return false;
  return TurnsOf(request.groups).count() > 1 && !KernelGivesFairTurns(request.groups);
}

}  // namespace

PerfDriver::PerfDriver(PerfFeatures features, SamplingRequest request, SampleSink& sink)
    : features_(std::move(features)), request_(std::move(request)), sink_(sink) {}

PerfDriver::~PerfDriver() { StopThreads(); }

Problem PerfDriver::Probe(pid_t pid) {
  if (features_.unusable.failed()) return features_.unusable;
  if (request_.measures_waits && !features_.switch_records) {
    const bool is_launched = request_.reach == Reach::kNewProcess;
    return {
        "perf_event does not record context switches on this kernel",
        is_launched ? "use Linux 4.17 or later" : "start the app under xprof, or use Linux 4.17 or later"};
  }

  pid_ = pid;
  const uint64_t clock_offset_ns = features_.monotonic_clock ? 0 : MeasurePerfClockOffset();
  Problem problem = OpenEventsWithLargestRings();
  if (problem.failed()) return problem;

  is_fast_event_on_ = events_->events().back().phase == SampledEvent::Phase::kFast;
  ConnectParts(clock_offset_ns);
  return {};
}

// This user's other profilers draw on the same allowance of locked memory, so the first plan may be too
// large.
Problem PerfDriver::OpenEventsWithLargestRings() {
  MachineLimits limits = ReadMachineLimits();
  Problem shortage = CheckDescriptors(request_, PlanRingsForRequest(limits, request_), limits);
  if (shortage.failed()) return shortage;

  const bool needs_own_turns = NeedsOwnTurns(request_, limits);
  for (;;) {
    plan_ = PlanRingsForRequest(limits, request_);
    if (needs_own_turns) plan_.turn_taking = TurnTaking::kBySwitching;
    Problem problem = OpenEventsAsPlanned();

    // Only the smallest rings are ever planned beyond the limit.
    const uint64_t locked_bytes = LockedBytes(plan_, limits);
    const bool can_shrink = locked_bytes <= limits.lockable_bytes;
    if (!events_->was_ring_refused() || !can_shrink) return problem;
    limits.lockable_bytes = locked_bytes - 1;
  }
}

Problem PerfDriver::OpenEventsAsPlanned() {
  events_.reset();  // The rings of an earlier try must give their memory back first.
  events_ = std::make_unique<EventSet>(features_, plan_, request_, ChooseEvents(request_, features_, plan_));

  const pid_t first_tid = request_.reach == Reach::kSystem ? kEveryTask : LiveThreadOf(pid_);
  Problem problem = events_->Open(first_tid, OnlineCpus());
  if (problem.failed() || request_.reach != Reach::kRunningProcess) return problem;
  return AddThreadsOfProcess(pid_, first_tid, *events_);
}

void PerfDriver::ConnectParts(uint64_t clock_offset_ns) {
  event_switch_ = std::make_unique<EventSwitch>(*events_, request_);
  if (events_->has_own_turns())
    turn_taker_ = std::make_unique<TurnTaker>(request_, *event_switch_, fast_phase_);
  parser_ =
      std::make_unique<SampleParser>(NativeArch(), events_->sample_type(), features_.stale_stack_pointer);
  queue_ = std::make_unique<RecordQueue>(*parser_, size_t{RecordQueue::kDefaultCapacityBytes});
  if (request_.measures_waits) waits_ = std::make_unique<Waits>(*parser_, sink_);
  if (ReadsDeepStacks(request_, features_, plan_)) {
    deep_stacks_ = std::make_unique<DeepStacks>(*events_, plan_.stack_copy_bytes, request_.stack_bytes, sink_,
                                                [this] { AwaitMappings(); });
    hold_time_metric_ = sink_.NewMetricId();
  }

  const RingDrainer::Parts drainer_parts{request_, *events_, *event_switch_, *queue_, mappings_, sink_};
  drainer_ = std::make_unique<RingDrainer>(drainer_parts, pid_, clock_offset_ns);

  RecordDispatcher::Settings settings;
  settings.clock_offset_ns = clock_offset_ns;
  settings.execs_are_marked = features_.mmap2;
  settings.samples_idle_task = request_.reach == Reach::kSystem;
  settings.is_copy_capped = IsCopyCappedByUser(request_, plan_);
  const RecordDispatcher::Parts dispatcher_parts{*parser_, events_->ids(), fast_phase_,       mappings_,
                                                 sink_,    waits_.get(),   deep_stacks_.get()};
  dispatcher_ = std::make_unique<RecordDispatcher>(dispatcher_parts, settings);
}

DriverDescription PerfDriver::Describe() const {
  DriverDescription description;
  description.name = kPerfEventDriverName;
  description.samples_kernel = features_.kernel_samples;

  for (const SampledEvent& event : events_->events()) {
    if (event.OwnsMetric()) description.metrics.push_back(event.spec.metric);
  }
  if (waits_) {
    for (const MetricRecord& metric : waits_->Metrics()) description.metrics.push_back(metric);
  }
  if (deep_stacks_) description.metrics.push_back(MakeMetric(MetricRole::kThreadHoldTime, hold_time_metric_));
  return description;
}

void PerfDriver::Start() {
  const bool is_running_already = request_.reach != Reach::kNewProcess;
  if (is_running_already) StartOnRunningTasks();
  if (request_.samples_clock && request_.interval_ns != 0 && request_.interval_ns < plan_.interval_ns) {
    sink_.OnNote(Severity::kNote, ExplainCoarseTimer(plan_.timer_resolution_ns));
  }

  // A wait that began before the events were opened has no sample either.
  const bool lacks_wait_stacks =
      is_running_already || !SamplesWaitStacks(request_, features_) || features_.stale_stack_pointer;
  if (waits_ && request_.stacks && lacks_wait_stacks) waits_->PollStacks(pid_);

  draining_thread_ = std::thread([this] { drainer_->DrainUntilStopped(stop_.read_end.get()); });
  delivering_thread_ = std::thread([this] { dispatcher_->DeliverUntilClosed(*queue_); });
}

// The task records are turned on before /proc is read, so that no change falls between the two.
void PerfDriver::StartOnRunningTasks() {
  const uint64_t now_ns = NowNs();
  events_->EnableTaskRecords();
  const std::vector<pid_t> pids =
      request_.reach == Reach::kSystem ? ListProcesses() : std::vector<pid_t>{pid_};
  for (const pid_t pid : pids) DescribeRunningProcess(pid, now_ns, sink_);

  if (!request_.starts_paused || waits_) event_switch_->SetPaused(false);
  if (waits_) waits_->AddBlockedThreads(pid_, NowNs());

  if (request_.stacks && features_.stack_copies && !MayStopThreads(request_)) MentionUnstoppedProcesses();
}

void PerfDriver::MentionUnstoppedProcesses() {
  std::string text = "Running processes are not stopped, so stacks of over " +
                     std::to_string(plan_.stack_copy_bytes / 1024) + " KiB are cut.";
  const bool has_knob = request_.reach == Reach::kRunningProcess && request_.offers == nullptr;
  if (has_knob) text += " -knob stop-attached-process=true allows brief stops.";
  sink_.OnTopicalNote({Severity::kNote, text, NoteTopic::kCallers});
}

void PerfDriver::SetPaused(bool is_paused) { event_switch_->SetPaused(is_paused); }

void PerfDriver::OnChildStatus(pid_t tid, int status) {
  if (deep_stacks_) deep_stacks_->OnChildStatus(tid, status);

  // Linux 2.6.38 turns a task's own events off at its end, and with them those of all descendants born later.
  if (request_.reach == Reach::kNewProcess && tid == pid_ && !WIFSTOPPED(status)) {
    events_->EnableTaskRecords();
    event_switch_->EnableNewEvents();
  }
}

// The sample of a stopped thread runs ahead of the rings, and may be in code that the sink has not heard of.
// That thread stands still meanwhile, so the wait is short.
void PerfDriver::AwaitMappings() const {
  constexpr uint64_t kLongestWaitNs = 20 * kMillisecond;
  constexpr useconds_t kPauseMicroseconds = 50;

  const uint64_t deadline_ns = NowNs() + kLongestWaitNs;
  while (HasUnreadTaskRecords(*events_) || !mappings_.IsEmpty()) {
    if (NowNs() >= deadline_ns) return;
    usleep(kPauseMicroseconds);
  }
}

uint64_t PerfDriver::Tick(uint64_t now_ns) {
  if (deep_stacks_) deep_stacks_->Tend();
  uint64_t due_ns = kNeverDue;
  if (is_fast_event_on_) due_ns = TurnOffFastEventWhenDue(now_ns);
  if (turn_taker_) due_ns = std::min(due_ns, turn_taker_->BeginNextTurnWhenDue());
  return due_ns;
}

uint64_t PerfDriver::TurnOffFastEventWhenDue(uint64_t now_ns) {
  if (!fast_phase_.HasBegun()) return now_ns + kFastPhaseNs / 2;
  const uint64_t end_ns = fast_phase_.end_ns();
  if (now_ns < end_ns) return end_ns;

  // Twice, because a task that is forked during the first call can copy the event's old state.
  const size_t fast_event = events_->events().size() - 1;
  events_->Disable(fast_event);
  events_->Disable(fast_event);
  is_fast_event_on_ = false;
  return kNeverDue;
}

void PerfDriver::Finish() {
  if (turn_taker_) turn_taker_->Finish();
  StopThreads();
  if (deep_stacks_) deep_stacks_->Finish();
  ReportUnreportedLoss();
  if (waits_) FinishWaits();
}

void PerfDriver::StopThreads() {
  if (!draining_thread_.joinable()) return;
  stop_.write_end.Reset();
  draining_thread_.join();
  if (delivering_thread_.joinable()) delivering_thread_.join();
}

// The kernel reports a loss only with the next record that fits, and there may have been none.
void PerfDriver::ReportUnreportedLoss() {
  uint64_t lost_count = 0;
  for (size_t index = 0; index < events_->events().size(); ++index) lost_count += events_->Counts(index).lost;
  const uint64_t reported_count = dispatcher_->reported_lost_count();
  if (lost_count <= reported_count) return;

  // That count may also hold the periods that a late timer skipped, as on Linux 7.3.
  const LossKind kind = WasAnySampleRingNearlyFull(*events_) ? LossKind::kRingFull : LossKind::kNotTaken;
  sink_.OnLoss(kind, lost_count - reported_count);
}

void PerfDriver::FinishWaits() {
  waits_->Finish(NowNs());
  waits_->CheckPreemption(KernelMarksPreemption);
  for (size_t index = 0; index < events_->events().size(); ++index) {
    const SampledEvent& event = events_->events()[index];
    if (!event.IsCpuTime() || !event.OwnsMetric()) continue;
    waits_->CheckCost(events_->Counts(index).value, SamplesWaitStacks(request_, features_));
  }
}

std::vector<TotalRecord> PerfDriver::Totals() {
  std::vector<TotalRecord> totals;
  for (size_t index = 0; index < events_->events().size(); ++index) {
    const SampledEvent& event = events_->events()[index];
    const bool counts_idle_time = event.IsCpuTime() && request_.reach == Reach::kSystem;
    if (!event.OwnsMetric() || counts_idle_time) continue;

    // With hundreds of CPUs, reading all events takes as long as many turns.
    if (turn_taker_) turn_taker_->BeginNextTurnWhenDue();

    const uint32_t metric = event.spec.metric.id;
    const EventCounts counts = events_->Counts(index);
    // What the kernel did to stop threads for us is not the app's.
    const uint64_t own_count = deep_stacks_ ? std::min(counts.value, deep_stacks_->OwnWeight(metric)) : 0;
    totals.push_back({metric, counts.value - own_count, counts.enabled_ns, counts.running_ns});
  }
  if (deep_stacks_) totals.push_back({hold_time_metric_, deep_stacks_->held_ns()});
  return totals;
}

}  // namespace xprof
