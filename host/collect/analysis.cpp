#include "host/collect/analysis.h"

#include "host/collect/knobs.h"
#include "host/pmu/formulas.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

void LeaveOutStacks(CollectionPlan& plan) { plan.request.stacks = false; }
void LeaveOutClock(CollectionPlan& plan) { plan.request.samples_clock = false; }
void MeasureWaits(CollectionPlan& plan) { plan.request.measures_waits = true; }
void SampleWholeSystem(CollectionPlan& plan) { plan.request.scope.is_whole_system = true; }
void UsePtrace(CollectionPlan& plan) { plan.request.driver = DriverChoice::kPtrace; }
void TraceDevices(CollectionPlan& plan) { plan.request.trace_flags |= kTraceCommands | kTraceLaunchStacks; }

void CountWithoutSampling(CollectionPlan& plan) {
  plan.events.counts_only = true;
  plan.request.samples_clock = false;
}

constexpr unsigned kExploration = kCpi | kTopDown | kCaches | kBranches | kTlb | kVectors;
constexpr size_t kCollectorCount = 3;  // They are the last rows.

constexpr Analysis kAnalyses[] = {
    {.name = "hotspots", .code = "hs", .help = "CPU time with call stacks"},
    {.name = "hotspot", .code = "hs", .help = "The same as hotspots"},
    {.name = "advanced-hotspots",
     .code = "ah",
     .help = "CPU time, cycles, instructions and CPI, with call stacks",
     .topics = kCpi},
    {.name = "lightweight-hotspots",
     .code = "lh",
     .help = "The same without call stacks",
     .topics = kCpi,
     .prepare = LeaveOutStacks},
    {.name = "general-exploration",
     .code = "ge",
     .help = "First-level top-down, and cache, branch and TLB ratios",
     .topics = kExploration},
    {.name = "uarch-exploration",
     .code = "ue",
     .help = "The same as general-exploration",
     .topics = kExploration},
    {.name = "memory-access",
     .code = "macc",
     .help = "Loads, stores, misses, and cache and TLB ratios",
     .topics = kCpi | kMemoryTraffic | kCaches | kTlb},
    {.name = "performance-snapshot",
     .code = "ps",
     .help = "Counts only: CPI, top-down, branches and page faults",
     .topics = kCpi | kTopDown | kBranches,
     .prepare = CountWithoutSampling},
    {.name = "system-overview",
     .code = "so",
     .help = "advanced-hotspots of everything on the target",
     .topics = kCpi,
     .prepare = SampleWholeSystem},
    {.name = "knc-hotspots",
     .code = "hs",
     .help = "advanced-hotspots; the app may be 'ssh CARD COMMAND'",
     .topics = kCpi,
     .is_for_card = true},
    {.name = "knc-lightweight-hotspots",
     .code = "lh",
     .help = "The same without call stacks",
     .topics = kCpi,
     .prepare = LeaveOutStacks,
     .is_for_card = true},
    {.name = "knc-general-exploration",
     .code = "ge",
     .help = "CPI, and cache, vector and TLB ratios; the app may be 'ssh CARD COMMAND'",
     .topics = kCpi | kCaches | kTlb | kVectors,
     .is_for_card = true},
    {.name = "knc-bandwidth",
     .code = "bw",
     .help = "Memory traffic, estimated from core events; the app may be 'ssh CARD COMMAND'",
     .topics = kCpi | kBandwidth,
     .is_for_card = true},
    {.name = "threading",
     .code = "tr",
     .help = "CPU time, and where threads wait or are preempted",
     .prepare = MeasureWaits},
    {.name = "concurrency", .code = "cc", .help = "The same as threading", .prepare = MeasureWaits},
    {.name = "locksandwaits", .code = "lw", .help = "The same as threading", .prepare = MeasureWaits},
    {.name = "gpu-hotspots",
     .code = "gh",
     .help = "OpenCL and Level Zero kernels and transfers, and CPU time",
     .prepare = TraceDevices},
    {.name = "gpu-offload", .code = "go", .help = "The same as gpu-hotspots", .prepare = TraceDevices},

    {.name = "runsa",
     .code = "runsa",
     .help = "The events of -knob event-config, and no others",
     .prepare = LeaveOutClock},
    {.name = "runsa-knc",
     .code = "runsa",
     .help = "runsa; the app may be 'ssh CARD COMMAND'",
     .prepare = LeaveOutClock,
     .is_for_card = true},
    {.name = "runss",
     .code = "runss",
     .help = "CPU time from a user-mode timer, which is the ptrace driver",
     .prepare = UsePtrace},
};

}  // namespace

std::span<const Analysis> Analyses() { return kAnalyses; }

std::span<const Analysis> Collectors() { return Analyses().last(kCollectorCount); }

void ApplyAnalysis(const Analysis& analysis, const std::vector<std::string>& knobs, CollectionPlan& plan) {
  plan.request.trace_flags = kTraceKernelLines | kTraceItt;
  plan.events.topics = analysis.topics;
  if (analysis.prepare != nullptr) analysis.prepare(plan);
  for (const std::string& knob : knobs) ApplyKnob(knob, plan);

  if (!plan.request.stacks) plan.request.trace_flags &= ~kTraceLaunchStacks;
  const bool would_measure_nothing = !plan.request.samples_clock && !plan.events.any();
  if (would_measure_nothing) plan.events.named = {"cycles"};
}

}  // namespace xprof
