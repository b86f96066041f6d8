#include "drivers/thread_events/overflow_driver.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <string>
#include <utility>

#include "drivers/perf_event/clock_events.h"
#include "drivers/perf_event/descriptor_plan.h"
#include "drivers/perf_event/event_set.h"
#include "drivers/perf_event/turns.h"
#include "drivers/ptrace/attach.h"
#include "drivers/ptrace/syscall_filter.h"
#include "drivers/tracee/sample_signal.h"
#include "target/system/proc_files.h"
#include "target/system/thread_priority.h"

namespace xprof {
namespace {

// As in the ptrace driver, since a sample stops its thread. The StopHandler needs no faster ticks either.
constexpr uint64_t kStoppingIntervalNs = 4 * kMillisecond;

// If the agent is killed, a signal that is on its way reaches an attached process. This one does it no harm.
constexpr int kHarmlessSignal = SIGWINCH;

std::vector<EventSpec> EventsOf(const SamplingRequest& request, uint64_t timer_resolution_ns) {
  std::vector<EventSpec> events;
  if (request.samples_clock) {
    events.push_back(ClockEventSpec(request.interval_ns != 0 ? request.interval_ns : kStoppingIntervalNs));
  }
  for (const EventGroup& group : request.groups)
    events.insert(events.end(), group.events.begin(), group.events.end());
  for (EventSpec& event : events) event = WithTruePeriod(event, timer_resolution_ns);
  return events;
}

std::vector<EventSpec> WithoutHardware(std::vector<EventSpec> events) {
  events.erase(std::remove_if(events.begin(), events.end(), NeedsCounter), events.end());
  return events;
}

// A fault is counted before it is handled, and a waiting signal can make the kernel put it off. It would then
// be counted again, and with a period of one it would never be handled. Its two kinds are counted afterwards.
void AddSoftwareEvent(const EventSpec& event, std::vector<EventSpec>& sampled) {
  constexpr uint64_t kMinorFaults = 5;
  constexpr uint64_t kMajorFaults = 6;
  sampled.push_back(event);
  if (event.codes.front().config != perf::kPageFaults) return;
  sampled.back().codes.front().config = kMinorFaults;
  sampled.push_back(event);
  sampled.back().codes.front().config = kMajorFaults;
}

Problem FindObstacleToStopping(pid_t pid) {
  TraceeAccess& access = KernelTraceeAccess();
  const TaskId task{static_cast<uint32_t>(pid), static_cast<uint32_t>(LiveThreadOf(pid))};
  const std::string status = access.ReadStatus(task);
  const std::string start = "the process cannot be stopped for samples, because ";

  if (FieldOf(status, "TracerPid") != "0") return {start + "it is being debugged", "detach the debugger"};
  if (FieldOf(status, "State").find('T') == 0) return {start + "it is suspended", "continue it first"};
  // Reading that file takes the same right as tracing.
  if (access.ReadBlockedSystemCall(task).state == BlockedSystemCall::State::kUnknown) {
    return {start + "this user may not trace it", "run xprof as root, or start the app under xprof"};
  }
  const TracingHazard hazard = TracingHazards().Of(task);
  if (hazard != TracingHazard::kNone)
    return {start + Describe(hazard), "build it with -fno-omit-frame-pointer"};
  return ProbePtrace();
}

}  // namespace

// Events that happen only in the kernel, such as context switches, would mostly count our own stops.
bool OverflowDriver::CanServe(const SamplingRequest& request) {
  using Reach = SamplingRequest::Reach;
  if (request.reach == Reach::kSystem || request.offers != nullptr || request.measures_waits) return false;
  if (request.reach == Reach::kRunningProcess && !request.may_stop_attached) return false;

  for (const EventGroup& group : request.groups) {
    for (const EventSpec& event : group.events) {
      const bool is_on_every_cpu = event.codes.size() == 1 && event.codes.front().cpus.empty();
      if (!event.user || !is_on_every_cpu) return false;
    }
  }
  return true;
}

OverflowDriver::OverflowDriver(PerfFeatures features, SamplingRequest request, SampleSink& sink)
    : features_(std::move(features)),
      request_(std::move(request)),
      sink_(sink),
      timer_resolution_ns_(ReadTimerResolutionNs()),
      events_(EventsOf(request_, timer_resolution_ns_)),
      totals_(WithoutHardware(events_), features_.kernel_samples),
      stops_(KernelTraceeAccess(), request_, kStoppingIntervalNs, sink) {}

void OverflowDriver::PrepareChild() const { InstallSystemCallFilter(); }

Problem OverflowDriver::Probe(pid_t pid) {
  pid_ = pid;
  Problem problem = OpenTotals();
  if (problem.failed()) return problem;
  threads_ = std::make_unique<ThreadEvents>(PlanThreadEvents(), sink_);
  stops_.SampleBy(*threads_);

  // A process that runs already is left alone until the stream has begun.
  if (is_attached()) return FindObstacleToStopping(pid);
  const Result<AttachMethod> method = AttachToChild(pid);
  if (method.failed()) return method.problem();
  stops_.AddFirstProcess(pid, method.value());
  return {};
}

Problem OverflowDriver::OpenTotals() {
  const EventStart start = is_attached() ? EventStart::kOnRequest : EventStart::kAtExec;
  for (const pid_t tid : ListThreads(pid_)) {
    if (totals_.AddThread(tid, start) || errno == ESRCH) continue;
    if (errno == EMFILE)
      return {"too few file descriptors for the events of every thread", "raise 'ulimit -Hn' on the target"};
    return ExplainEventRefusal(errno, request_.reach);
  }
  return {};
}

ThreadEvents::Plan OverflowDriver::PlanThreadEvents() const {
  ThreadEvents::Plan plan;
  for (const EventSpec& event : WithoutHardware(events_)) {
    if (event.metric.IsSampled()) AddSoftwareEvent(event, plan.software_events);
  }
  // A software event that shares a group with hardware events is sampled on its own.
  for (EventGroup group : request_.groups) {
    const auto is_software = [](const EventSpec& event) { return !NeedsCounter(event); };
    group.events.erase(std::remove_if(group.events.begin(), group.events.end(), is_software),
                       group.events.end());
    if (!group.events.empty()) plan.hardware_groups.push_back(std::move(group));
  }

  const uint64_t descriptors = DescriptorsForEvents(ReadMachineLimits().descriptor_limit);
  plan.descriptor_budget = descriptors - std::min<uint64_t>(descriptors, totals_.descriptor_count());
  plan.timer_resolution_ns = timer_resolution_ns_;
  plan.signal = is_attached() ? kHarmlessSignal : kSampleSignal;
  return plan;
}

DriverDescription OverflowDriver::Describe() const {
  DriverDescription description;
  description.name = kPerfEventDriverName;
  description.stops_at_overflows = true;
  for (const EventSpec& event : events_) description.metrics.push_back(event.metric);
  return description;
}

void OverflowDriver::Start() {
  RaiseThreadPriority();  // Only after the fork, since the app would inherit it.
  if (is_attached()) {
    totals_.Enable();
    stops_.AttachToRunningProcess(pid_);
  }

  if (request_.samples_clock && request_.interval_ns != 0 && request_.interval_ns < timer_resolution_ns_) {
    sink_.OnNote(Severity::kNote, ExplainCoarseTimer(timer_resolution_ns_));
  }
  if (features_.kernel_samples && std::any_of(events_.begin(), events_.end(), NeedsCounter)) {
    sink_.OnTopicalNote(
        {Severity::kNote,
         "Threads were stopped for their samples, so hardware events are counted in user code only.",
         NoteTopic::kRun});
  }
}

void OverflowDriver::OnChildStatus(pid_t tid, int status) {
  if (!WIFSTOPPED(status)) totals_.OnThreadEnd(tid);
  stops_.OnChildStatus(tid, status);
}

uint64_t OverflowDriver::Tick(uint64_t now_ns) {
  const uint64_t stops_due_ns = std::max(stops_.Tick(now_ns), now_ns + kStoppingIntervalNs);
  return std::min(stops_due_ns, threads_->Tick(now_ns));
}

void OverflowDriver::Finish() {
  threads_->Finish();
  if (is_attached()) LetGoOfProcess();
}

// A thread that is stuck in the kernel does not stop. The kernel lets go of it when the agent ends.
void OverflowDriver::LetGoOfProcess() {
  constexpr uint64_t kLongestWaitNs = 10 * kSecond;
  constexpr useconds_t kPauseMicroseconds = 1000;

  const uint64_t deadline_ns = NowNs() + kLongestWaitNs;
  while (!stops_.LetGoOfAllThreads()) {
    if (NowNs() > deadline_ns) {
      sink_.OnNote(Severity::kWarning,
                   "A thread did not stop to be let go, so the process may be suspended now. 'kill -CONT " +
                       std::to_string(pid_) + "' continues it.");
      return;
    }
    usleep(kPauseMicroseconds);
    int status = 0;
    for (pid_t tid = 0; (tid = waitpid(/*pid=*/-1, &status, __WALL | WNOHANG)) > 0;)
      stops_.OnChildStatus(tid, status);
  }
}

std::vector<TotalRecord> OverflowDriver::Totals() {
  CountsByMetric hardware = threads_->HardwareCounts(totals_.CountsOf(kCpuTimeMetric).value);
  std::vector<TotalRecord> totals;
  totals.reserve(events_.size());
  for (const EventSpec& event : events_) {
    const uint32_t metric = event.metric.id;
    const EventCounts counts = NeedsCounter(event) ? hardware[metric] : totals_.CountsOf(metric);
    totals.push_back({metric, counts.value, counts.enabled_ns, counts.running_ns});
  }
  return totals;
}

}  // namespace xprof
