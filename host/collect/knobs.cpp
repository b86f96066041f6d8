#include "host/collect/knobs.h"

#include <fmt/format.h>

#include <cmath>

#include "host/base/choices.h"
#include "host/base/console.h"
#include "host/base/values.h"
#include "host/pmu/event_syntax.h"
#include "host/pmu/formulas.h"
#include "target/base/posix.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

void SwitchBits(unsigned& bits, unsigned mask, bool is_on) {
  if (is_on) {
    bits |= mask;
  } else {
    bits &= ~mask;
  }
}

template <Topic kTopic>
void SwitchTopic(CollectionPlan& plan, const std::string& value) {
  SwitchBits(plan.events.topics, kTopic, ParseBool(value));
}

template <unsigned kFlag>
void SwitchTraceFlag(CollectionPlan& plan, const std::string& value) {
  SwitchBits(plan.request.trace_flags, kFlag, ParseBool(value));
}

void SetDriver(CollectionPlan& plan, const std::string& value) {
  static constexpr Named<DriverChoice> kDrivers[] = {
      {"auto", DriverChoice::kAuto}, {"perf", DriverChoice::kPerf}, {"ptrace", DriverChoice::kPtrace}};
  plan.request.driver = Choose(kDrivers, value, "driver").value;
}

// The events' own periods are those for an interval of 1 ms.
void SetInterval(CollectionPlan& plan, const std::string& value) {
  const double milliseconds = ParseReal(value, "sampling-interval", /*least=*/0.01, /*most=*/1000);
  plan.request.interval_ns = static_cast<uint64_t>(std::llround(milliseconds * kMillisecond));
  plan.events.period_scale = milliseconds;
}

void SetStacks(CollectionPlan& plan, const std::string& value) { plan.request.stacks = ParseBool(value); }

void SetStackSize(CollectionPlan& plan, const std::string& value) {
  plan.request.stack_bytes = ParseCount(value, "stack-size");
}

void SetStopAttached(CollectionPlan& plan, const std::string& value) {
  plan.request.may_stop_attached = ParseBool(value);
}

void AddEvents(CollectionPlan& plan, const std::string& value) {
  for (const std::string& event : SplitEventList(value)) plan.events.named.push_back(event);
}

void SetSamplingMode(CollectionPlan& plan, const std::string& value) {
  static constexpr Named<unsigned> kAddedTopics[] = {{"sw", 0}, {"hw", kCpi}};
  plan.events.topics |= Choose(kAddedTopics, value, "sampling mode").value;
}

void SetEventMode(CollectionPlan& plan, const std::string& value) {
  static constexpr Named<EventMode> kModes[] = {
      {"all", EventMode::kAll}, {"user", EventMode::kUser}, {"os", EventMode::kKernel}};
  plan.request.exclusions.mode = Choose(kModes, Lower(value), "event mode").value;
}

void SetCollectionDetail(CollectionPlan& plan, const std::string& value) {
  struct Detail {
    std::string_view name;
    bool stacks = false;
    CallCounting call_counting = CallCounting::kOff;
  };
  static constexpr Detail kDetails[] = {
      {.name = "hotspots-sampling"},
      {.name = "stack-sampling", .stacks = true},
      {.name = "stack-and-callcount", .stacks = true, .call_counting = CallCounting::kEstimate}};

  const Detail& detail = Choose(kDetails, value, "collection detail");
  plan.request.stacks = detail.stacks;
  plan.request.call_counting = detail.call_counting;
}

void SetCallCounts(CollectionPlan& plan, const std::string& value) {
  plan.request.call_counting = ParseBool(value) ? CallCounting::kEstimate : CallCounting::kOff;
}

void SetPmuCollectionMode(CollectionPlan& plan, const std::string& value) {
  static constexpr Named<bool> kCountsOnly[] = {{"detailed", false}, {"summary", true}};
  plan.events.counts_only = Choose(kCountsOnly, value, "collection mode").value;
}

void SetCard(CollectionPlan& plan, const std::string& value) {
  plan.card = "mic" + std::to_string(ParseCount(value, "target-cards"));
}

void SetKernelOptimization(CollectionPlan& plan, const std::string& value) {
  SwitchBits(plan.request.trace_flags, kTraceUnoptimized, !ParseBool(value));
}

// A GPU measures one thing at a time. Stall sampling is the more special wish, so it wins.
void AskForGpuStalls(CollectionPlan& plan) {
  plan.request.trace_flags |= kTraceCommands | kTraceGpuStalls;
  plan.request.trace_flags &= ~unsigned{kTraceGpuCounters};
}

void AskForGpuCounters(CollectionPlan& plan) {
  if ((plan.request.trace_flags & kTraceGpuStalls) != 0) return;
  plan.request.trace_flags |= kTraceCommands | kTraceGpuCounters;
}

// VTune has more modes than we do, and a script that names one must go on working.
void SetGpuProfilingMode(CollectionPlan& plan, const std::string& value) {
  if (value == "source-analysis" || value == "stall-sampling") {
    AskForGpuStalls(plan);
  } else if (value == "characterization") {
    AskForGpuCounters(plan);
  } else {
    Say("The GPU profiling mode '" + value +
        "' has no effect here: xprof has characterization and source-analysis.");
  }
}

void SetSourceAnalysis(CollectionPlan& plan, const std::string& value) {
  if (value != "stall-sampling") {
    Say("The source analysis '" + value + "' is not offered here, so the GPU's stalls are sampled instead.");
  }
  AskForGpuStalls(plan);
}

void SetCharacterizationMode(CollectionPlan& plan, const std::string& value) {
  if (value != "overview")
    Say("The characterization '" + value + "' is not offered here, so that of overview is read.");
  AskForGpuCounters(plan);
}

constexpr Knob WithoutEffect(std::string_view name, std::string_view reason) {
  return {.name = name, .help = reason};
}

constexpr Knob kKnobs[] = {
    {"driver", "auto|perf|ptrace", "The source of samples; auto takes the best that works", SetDriver},
    {"sampling-interval", "MILLISECONDS",
     "CPU time between samples, from 0.01 to 1000; it also multiplies events' periods", SetInterval},
    {"enable-stack-collection", "true|false", "Call stacks; on by default", SetStacks},
    {"stack-size", "BYTES", "Unwind at most this much of a stack; 0, the default, is no limit", SetStackSize},
    {"stop-attached-process", "true|false",
     "Stop an attached process briefly, for whole stacks; off by default", SetStopAttached},
    {"event-config", "EVENT[:sa=N][:MODIFIER],...", "Events to sample; ? lists them", AddEvents},
    {"sampling-mode", "sw|hw", "hw adds cycles, instructions and CPI", SetSamplingMode},
    {"event-mode", "all|user|os", "Sample only user code, or only the kernel; all by default", SetEventMode},
    {"collection-detail", "hotspots-sampling|stack-sampling|stack-and-callcount",
     "No stacks, stacks, or stacks and call counts", SetCollectionDetail},
    {"enable-call-counts", "true|false", "Count the calls of the hottest functions", SetCallCounts},
    {"enable-vpu-metrics", "true|false", "Knights Corner's vector metrics", SwitchTopic<kVectors>},
    {"enable-tlb-metrics", "true|false", "TLB ratios", SwitchTopic<kTlb>},
    {"enable-l2-metrics", "true|false", "Loads, stores and last-level misses", SwitchTopic<kMemoryTraffic>},
    {"pmu-collection-mode", "detailed|summary", "summary counts events without sampling them",
     SetPmuCollectionMode},
    {"target-cards", "N", "Run on the card micN, unless the command names a target", SetCard},
    {"enable-tasks-stack-collection", "true|false",
     "The host call stack of each kernel launch; on by default", SwitchTraceFlag<kTraceLaunchStacks>},
    {"collect-programming-api", "true|false", "Trace OpenCL and Level Zero", SwitchTraceFlag<kTraceCommands>},
    {"enable-user-tasks", "true|false", "Heed the app's ITT calls; on by default",
     SwitchTraceFlag<kTraceItt>},
    {"kernel-lines", "true|false",
     "Build OpenCL kernels with line tables, where they are sampled; on by default",
     SwitchTraceFlag<kTraceKernelLines>},
    {"kernel-optimization", "on|off", "off builds them unoptimised, which PoCL before 4.0 needs for lines",
     SetKernelOptimization},
    {"gpu-profiling-mode", "characterization|source-analysis",
     "Read an Intel GPU's counters, or sample its stalls", SetGpuProfilingMode},
    {"profiling-mode", "characterization|source-analysis", "The same as gpu-profiling-mode",
     SetGpuProfilingMode},
    {"source-analysis", "stall-sampling", "Sample an Intel GPU's instructions, and why they stall",
     SetSourceAnalysis},
    {"characterization-mode", "overview", "Read an Intel GPU's counters", SetCharacterizationMode},

    WithoutEffect("enable-characterization-insights", "the summary has no such section"),
    WithoutEffect("collect-memory-bandwidth", "memory bandwidth is not measured"),
    WithoutEffect("dram-bandwidth-limits", "memory bandwidth is not measured"),
    WithoutEffect("analyze-mem-objects", "accesses are not traced to allocations"),
    WithoutEffect("analyze-loops", "loops are always found; see -group-by loop"),
    WithoutEffect("analyze-openmp", "OpenMP regions are not traced; -report imbalance compares the threads"),
    WithoutEffect("sampling-and-waits", "waits always come from the kernel's context switches"),
    WithoutEffect("collect-cpu-sampling", "the CPU is always sampled"),
    WithoutEffect("computing-tasks-of-interest", "every kernel is traced; choose with -filter"),
    WithoutEffect("target-gpu", "every device is traced"),
};

}  // namespace

std::span<const Knob> Knobs() { return kKnobs; }

void ApplyKnob(const std::string& setting, CollectionPlan& plan) {
  const size_t equals = setting.find('=');
  const std::string name = setting.substr(0, equals);
  const std::string value = equals == std::string::npos ? "" : setting.substr(equals + 1);

  const Knob& knob = Choose(kKnobs, name, "knob");
  if (knob.apply == nullptr) {
    Say(fmt::format("The knob {} has no effect here: {}.", name, knob.help));
    return;
  }
  if (value.empty()) {
    throw UsageError("the knob " + name + " needs a value",
                     fmt::format("write -knob {}={}", name, knob.values));
  }
  knob.apply(plan, value);
}

}  // namespace xprof
