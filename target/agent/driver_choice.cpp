#include "target/agent/driver_choice.h"

#include <utility>

#include "drivers/perf/perf_driver.h"
#include "drivers/ptrace/ptrace_driver.h"

namespace xprof {

std::vector<DriverCandidate> ChooseDrivers(const StartRequest& request, SampleSink& sink) {
  using Reach = SamplingRequest::Reach;
  const Reach reach = request.scope.is_whole_system ? Reach::kSystem
                      : request.scope.attaches()    ? Reach::kRunningProcess
                                                    : Reach::kNewProcess;
  const SamplingRequest sampling{
      request.interval_ns, request.stacks, request.samples_clock,          request.groups,
      request.stack_bytes, reach,          request.schedule.starts_paused, request.measures_waits};
  std::vector<DriverCandidate> candidates;
  Problem no_stacks;
  if (request.driver != DriverChoice::kPtrace) {
    const PerfFeatures features = ProbePerfFeatures();
    if (!features.unusable && request.stacks && !features.stack_copies) no_stacks = PerfLimitation(features);
    candidates.push_back({std::make_unique<PerfDriver>(features, sampling, sink), no_stacks});
  }
  if (request.driver != DriverChoice::kPerf && request.groups.empty() && reach == Reach::kNewProcess &&
      !request.measures_waits) {
    candidates.push_back({std::make_unique<PtraceDriver>(sampling, sink), no_stacks});
  }
  if (no_stacks) std::swap(candidates.front(), candidates.back());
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
