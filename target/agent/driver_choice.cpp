#include "target/agent/driver_choice.h"

#include <utility>

#include "drivers/perf/perf_driver.h"
#include "drivers/ptrace/ptrace_driver.h"
#include "drivers/thread_events/overflow_driver.h"

namespace xprof {
namespace {

SamplingRequest::Reach ReachOf(const Scope& scope) {
  if (scope.is_whole_system) return SamplingRequest::Reach::kSystem;
  if (scope.attaches()) return SamplingRequest::Reach::kRunningProcess;
  return SamplingRequest::Reach::kNewProcess;
}

bool PtraceCanServe(const SamplingRequest& sampling) {
  return sampling.groups.empty() && sampling.reach == SamplingRequest::Reach::kNewProcess;
}

bool SamplesStacks(const SamplingRequest& sampling) {
  if (!sampling.stacks) return false;
  for (const EventGroup& group : sampling.groups) {
    for (const EventSpec& event : group.events) {
      if (event.metric.IsSampled()) return true;
    }
  }
  return sampling.samples_clock;
}

// The knob for an attached process outranks -knob driver=perf.
bool MayStopAtOverflows(DriverChoice choice, const SamplingRequest& sampling) {
  const bool is_attached = sampling.reach == SamplingRequest::Reach::kRunningProcess;
  return (choice == DriverChoice::kAuto || is_attached) && OverflowDriver::CanServe(sampling);
}

// For a run that the perf driver serves in spite of that.
Problem ExplainFramePointers(Problem lack_of_stacks, const SamplingRequest& sampling) {
  SamplingRequest with_knob = sampling;
  with_knob.may_stop_attached = true;
  const bool knob_would_help = !OverflowDriver::CanServe(sampling) && OverflowDriver::CanServe(with_knob);
  lack_of_stacks.remedy =
      knob_would_help ? "pass -knob stop-attached-process=true, which stops the process for each sample"
                      : "use Linux 3.7 or later, or build with -fno-omit-frame-pointer";
  return lack_of_stacks;
}

}  // namespace

SamplingRequest SamplingRequestOf(const StartRequest& request) {
  SamplingRequest sampling;
  sampling.interval_ns = request.interval_ns;
  sampling.stacks = request.stacks;
  sampling.samples_clock = request.samples_clock;
  sampling.groups = request.groups;
  sampling.stack_bytes = request.stack_bytes;
  sampling.reach = ReachOf(request.scope);
  sampling.starts_paused = request.schedule.starts_paused;
  sampling.measures_waits = request.measures_waits;
  sampling.may_stop_attached = request.may_stop_attached;
  return sampling;
}

std::vector<DriverCandidate> ChooseDrivers(const StartRequest& request, SampleSink& sink) {
  const SamplingRequest sampling = SamplingRequestOf(request);
  std::vector<DriverCandidate> candidates;
  Problem perf_lacks_stacks;
  std::unique_ptr<Driver> overflow_driver;

  if (request.driver != DriverChoice::kPtrace) {
    const PerfFeatures features = ProbePerfFeatures();
    const bool is_usable = !features.unusable.failed();
    if (is_usable && SamplesStacks(sampling) && !features.stack_copies)
      perf_lacks_stacks = PerfLimitation(features);
    if (sampling.measures_waits) perf_lacks_stacks.remedy = "use Linux 4.17 or later";
    candidates.push_back({std::make_unique<PerfDriver>(features, sampling, sink),
                          ExplainFramePointers(perf_lacks_stacks, sampling)});
    if (is_usable && MayStopAtOverflows(request.driver, sampling)) {
      overflow_driver = std::make_unique<OverflowDriver>(features, sampling, sink);
    }
  }
  if (request.driver != DriverChoice::kPerf && PtraceCanServe(sampling)) {
    candidates.push_back({std::make_unique<PtraceDriver>(sampling, sink), perf_lacks_stacks});
  } else if (overflow_driver) {
    candidates.push_back({std::move(overflow_driver), /*why_not_better=*/{}});
  }

  // Whole stacks are worth more than perf_event's other advantages.
  if (perf_lacks_stacks.failed()) std::swap(candidates.front(), candidates.back());
  return candidates;
}

Problem PerfLimitation(const PerfFeatures& features) {
  if (!features.stack_copies) {
    return {"perf_event cannot copy user stacks on this kernel, and follows frame pointers only",
            "use Linux 3.7 or later, or build with -fno-omit-frame-pointer and pass -knob driver=perf"};
  }
  if (!features.kernel_samples) {
    return {"kernel code is not sampled (kernel.perf_event_paranoid is " + ParanoidLevel() + ")",
            "run 'sudo sysctl kernel.perf_event_paranoid=1' on the target"};
  }
  return {};
}

}  // namespace xprof
