#include "host/collect/analysis.h"

#include <algorithm>
#include <cmath>

#include "host/base/choices.h"
#include "host/base/console.h"
#include "host/base/values.h"
#include "host/pmu/formulas.h"

namespace xprof {
namespace {

using Plan = CollectionPlan&;
using Text = const std::string&;

template <typename Bits>
void SetBits(Bits& bits, unsigned mask, bool is_set) {
  bits = (bits & ~mask) | (is_set ? mask : 0);
}

void TraceDevices(Plan plan) { plan.request.trace_flags |= kTraceCommands | kTraceLaunchStacks; }
void CountCalls(Plan plan, bool is_on) {
  plan.request.call_counting = is_on ? CallCounting::kEstimate : CallCounting::kOff;
}
void LeaveOutStacks(Plan plan) { plan.request.stacks = false; }

constexpr unsigned kExploration = kCpi | kTopDown | kCaches | kBranches | kTlb | kVectors;

constexpr Analysis kAnalyses[] = {
    {"hotspots", "hs", "CPU time with call stacks"},
    {"advanced-hotspots", "ah", "CPU time, cycles, instructions and CPI, with call stacks", kCpi},
    {"lightweight-hotspots", "lh", "The same without call stacks", kCpi, LeaveOutStacks},
    {"general-exploration", "ge", "First-level top-down, and cache, branch and TLB ratios", kExploration},
    {"uarch-exploration", "ue", "The same as general-exploration", kExploration},
    {"memory-access", "macc", "Loads, stores, misses, and cache and TLB ratios",
     kCpi | kMemoryTraffic | kCaches | kTlb},
    {"performance-snapshot", "ps", "Counts only: CPI, top-down, branches and page faults",
     kCpi | kTopDown | kBranches,
     [](Plan plan) {
       plan.events.counts_only = true;
       plan.request.samples_clock = false;
     }},
    {"knc-hotspots", "hs", "advanced-hotspots; the app may be 'ssh CARD COMMAND'", kCpi},
    {"knc-general-exploration", "ge",
     "CPI, and cache, vector and TLB ratios; the app may be 'ssh CARD COMMAND'",
     kCpi | kCaches | kTlb | kVectors},
    {"threading", "tr", "CPU time, and where threads wait or are preempted", 0,
     [](Plan plan) { plan.request.measures_waits = true; }},
    {"gpu-hotspots", "gh", "OpenCL and Level Zero kernels and transfers, and CPU time", 0, TraceDevices},
    {"gpu-offload", "go", "The same as gpu-hotspots", 0, TraceDevices},
    {"runsa", "runsa", "The events of -knob event-config, and no others", 0,
     [](Plan plan) { plan.request.samples_clock = false; }},
    {"runss", "runss", "CPU time from a user-mode timer, which is the ptrace driver", 0,
     [](Plan plan) { plan.request.driver = DriverChoice::kPtrace; }},
};

constexpr Named<DriverChoice> kDrivers[] = {
    {"auto", DriverChoice::kAuto}, {"perf", DriverChoice::kPerf}, {"ptrace", DriverChoice::kPtrace}};
constexpr Named<bool> kSamplingModes[] = {{"sw", false}, {"hw", true}};
constexpr Named<bool> kCollectionModes[] = {{"detailed", false}, {"summary", true}};
constexpr Named<int> kDetails[] = {
    {"hotspots-sampling", 0}, {"stack-sampling", 1}, {"stack-and-callcount", 2}};

void SetInterval(Plan plan, Text value) {
  const double milliseconds = ParseReal(value, "sampling-interval", 0.01, 1000);
  plan.request.interval_ns = static_cast<uint64_t>(std::llround(milliseconds * kMillisecond));
  plan.events.period_scale = milliseconds;
}

void SetDetail(Plan plan, Text value) {
  const int detail = Choose(kDetails, value, "collection detail").value;
  plan.request.stacks = detail >= 1;
  CountCalls(plan, detail == 2);
}

void AddEvents(Plan plan, Text value) {
  for (const std::string& event : SplitEventList(value)) plan.events.named.push_back(event);
}

constexpr Knob kKnobs[] = {
    {"driver", "auto|perf|ptrace", "The source of samples; auto takes the best that works",
     [](Plan plan, Text value) { plan.request.driver = Choose(kDrivers, value, "driver").value; }},
    {"sampling-interval", "MILLISECONDS",
     "CPU time between samples, from 0.01 to 1000; it also multiplies events' periods", SetInterval},
    {"enable-stack-collection", "true|false", "Call stacks; on by default",
     [](Plan plan, Text value) { plan.request.stacks = ParseBool(value); }},
    {"stack-size", "BYTES", "Unwind at most this much of a stack; 0, the default, is no limit",
     [](Plan plan, Text value) { plan.request.stack_bytes = ParseCount(value, "stack-size"); }},
    {"event-config", "EVENT[:sa=N][:MODIFIER],...", "Events to sample; ? lists them", AddEvents},
    {"sampling-mode", "sw|hw", "hw adds cycles, instructions and CPI",
     [](Plan plan, Text value) {
       plan.events.topics |= Choose(kSamplingModes, value, "sampling mode").value ? kCpi : 0;
     }},
    {"collection-detail", "hotspots-sampling|stack-sampling|stack-and-callcount",
     "No stacks, stacks, or stacks and call counts", SetDetail},
    {"enable-call-counts", "true|false", "Count the calls of the hottest functions",
     [](Plan plan, Text value) { CountCalls(plan, ParseBool(value)); }},
    {"enable-vpu-metrics", "true|false", "Knights Corner's vector metrics",
     [](Plan plan, Text value) { SetBits(plan.events.topics, kVectors, ParseBool(value)); }},
    {"enable-tlb-metrics", "true|false", "TLB ratios",
     [](Plan plan, Text value) { SetBits(plan.events.topics, kTlb, ParseBool(value)); }},
    {"enable-l2-metrics", "true|false", "Loads, stores and last-level misses",
     [](Plan plan, Text value) { SetBits(plan.events.topics, kMemoryTraffic, ParseBool(value)); }},
    {"pmu-collection-mode", "detailed|summary", "summary counts events without sampling them",
     [](Plan plan, Text value) {
       plan.events.counts_only = Choose(kCollectionModes, value, "collection mode").value;
     }},
    {"target-cards", "N", "Run on the card micN, unless the command names a target",
     [](Plan plan, Text value) { plan.card = "mic" + std::to_string(ParseCount(value, "target-cards")); }},
    {"enable-tasks-stack-collection", "true|false",
     "The host call stack of each kernel launch; on by default",
     [](Plan plan, Text value) { SetBits(plan.request.trace_flags, kTraceLaunchStacks, ParseBool(value)); }},
    {"collect-programming-api", "true|false", "Trace OpenCL and Level Zero",
     [](Plan plan, Text value) { SetBits(plan.request.trace_flags, kTraceCommands, ParseBool(value)); }},
    {"enable-user-tasks", "true|false", "Heed the app's ITT calls; on by default",
     [](Plan plan, Text value) { SetBits(plan.request.trace_flags, kTraceItt, ParseBool(value)); }},
    {"kernel-lines", "true|false", "Build OpenCL kernels for CPUs with line tables; on by default",
     [](Plan plan, Text value) { SetBits(plan.request.trace_flags, kTraceKernelLines, ParseBool(value)); }},
    {"kernel-optimization", "on|off", "off builds them unoptimised, which PoCL before 4.0 needs for lines",
     [](Plan plan, Text value) { SetBits(plan.request.trace_flags, kTraceUnoptimized, !ParseBool(value)); }},
    // VTune's, for which the help is the reason.
    {"enable-characterization-insights", "", "the summary has no such section", nullptr},
    {"collect-memory-bandwidth", "", "memory bandwidth is not measured", nullptr},
    {"dram-bandwidth-limits", "", "memory bandwidth is not measured", nullptr},
    {"analyze-mem-objects", "", "accesses are not traced to allocations", nullptr},
    {"analyze-loops", "", "loops are shown by -group-by source-line", nullptr},
    {"sampling-and-waits", "", "waits always come from the kernel's context switches", nullptr},
    {"collect-cpu-sampling", "", "the CPU is always sampled", nullptr},
    {"gpu-profiling-mode", "", "a GPU's own counters are not read", nullptr},
    {"characterization-mode", "", "a GPU's own counters are not read", nullptr},
    {"source-analysis", "", "a GPU's own counters are not read", nullptr},
    {"computing-tasks-of-interest", "", "every kernel is traced; choose with -filter", nullptr},
    {"target-gpu", "", "every device is traced", nullptr},
};

void ApplyKnob(const std::string& setting, CollectionPlan& plan) {
  const size_t equals = setting.find('=');
  const std::string name = setting.substr(0, equals);
  if (name != "?" && std::ranges::count(kKnobs, name, &Knob::name) == 0) {
    throw UsageError("Cannot find knob " + name, UnknownChoice("knob", name, NamesOf(kKnobs)).remedy());
  }
  const Knob& knob = Choose(kKnobs, name, "knob");
  if (knob.apply == nullptr)
    return Say("The knob " + name + " has no effect here: " + std::string(knob.help) + ".");
  if (equals == std::string::npos || equals + 1 == setting.size())
    throw UsageError("the knob " + name + " needs a value",
                     "write -knob " + name + "=" + std::string(knob.values));
  knob.apply(plan, setting.substr(equals + 1));
}

}  // namespace

std::span<const Analysis> Analyses() { return kAnalyses; }

std::span<const Knob> Knobs() { return kKnobs; }

void ApplyAnalysis(const Analysis& analysis, const std::vector<std::string>& knobs, CollectionPlan& plan) {
  plan.request.trace_flags = kTraceKernelLines | kTraceItt;
  plan.events.topics = analysis.topics;
  if (analysis.prepare != nullptr) analysis.prepare(plan);
  for (const std::string& knob : knobs) ApplyKnob(knob, plan);
  if (!plan.request.stacks) SetBits(plan.request.trace_flags, kTraceLaunchStacks, false);
  if (!plan.request.samples_clock && !plan.events.any()) plan.events.named = {"cycles"};
}

}  // namespace xprof
