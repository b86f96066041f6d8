#include "target/agent/driver_choice.h"

#include <utility>

#include "drivers/perf/perf_driver.h"
#include "drivers/ptrace/ptrace_driver.h"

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

  if (request.driver != DriverChoice::kPtrace) {
    const PerfFeatures features = ProbePerfFeatures();
    const bool is_usable = !features.unusable.failed();
    if (is_usable && request.stacks && !features.stack_copies) perf_lacks_stacks = PerfLimitation(features);
    candidates.push_back({std::make_unique<PerfDriver>(features, sampling, sink), perf_lacks_stacks});
  }
  if (request.driver != DriverChoice::kPerf && PtraceCanServe(sampling)) {
    candidates.push_back({std::make_unique<PtraceDriver>(sampling, sink), perf_lacks_stacks});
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
