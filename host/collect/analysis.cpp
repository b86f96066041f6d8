#include "host/collect/analysis.h"

#include <algorithm>
#include <cmath>

#include "host/base/choices.h"
#include "host/base/values.h"

namespace xprof {
namespace {

constexpr uint32_t kTraceAll = kTraceCommands | kTraceLaunchStacks | kTraceKernelLines;

void SetTraceFlag(CollectionPlan& plan, TraceFlag flag, bool is_set) {
  plan.request.trace_flags = (plan.request.trace_flags & ~flag) | (is_set ? uint32_t{flag} : 0);
}

constexpr Analysis kAnalyses[] = {
    {"hotspots", "hs", "CPU time with call stacks"},
    {"gpu-hotspots", "gh", "OpenCL and Level Zero kernels and transfers, and CPU time", kTraceAll},
    {"gpu-offload", "go", "The same as gpu-hotspots", kTraceAll},
};

constexpr Named<DriverChoice> kDrivers[] = {
    {"auto", DriverChoice::kAuto}, {"perf", DriverChoice::kPerf}, {"ptrace", DriverChoice::kPtrace}};

constexpr Knob kKnobs[] = {
    {"driver", "auto|perf|ptrace", "The source of samples; auto takes the best that works",
     [](CollectionPlan& plan, const std::string& value) {
       plan.request.driver = Choose(kDrivers, value, "driver").value;
     }},
    {"sampling-interval", "MILLISECONDS", "CPU time between samples, from 0.01 to 1000",
     [](CollectionPlan& plan, const std::string& value) {
       plan.request.interval_ns = static_cast<uint64_t>(
           std::llround(ParseReal(value, "sampling-interval", 0.01, 1000) * kMillisecond));
     }},
    {"enable-stack-collection", "true|false", "Call stacks; on by default",
     [](CollectionPlan& plan, const std::string& value) {
       plan.request.stacks = ParseBool(value);
       if (!plan.request.stacks) SetTraceFlag(plan, kTraceLaunchStacks, false);
     }},
    {"enable-tasks-stack-collection", "true|false", "The host call stack of each launch; on by default",
     [](CollectionPlan& plan, const std::string& value) {
       SetTraceFlag(plan, kTraceLaunchStacks, ParseBool(value));
     }},
    {"kernel-lines", "true|false", "Build OpenCL kernels for CPUs with line tables; on by default",
     [](CollectionPlan& plan, const std::string& value) {
       SetTraceFlag(plan, kTraceKernelLines, ParseBool(value));
     }},
    {"kernel-optimization", "on|off", "off builds them unoptimised, which PoCL before 4.0 needs for lines",
     [](CollectionPlan& plan, const std::string& value) {
       SetTraceFlag(plan, kTraceUnoptimized, !ParseBool(value));
     }},
};

}  // namespace

std::span<const Analysis> Analyses() { return kAnalyses; }

std::span<const Knob> Knobs() { return kKnobs; }

void ApplyKnob(const std::string& setting, CollectionPlan& plan) {
  const size_t equals = setting.find('=');
  const std::string name = setting.substr(0, equals);
  if (name != "?" && std::ranges::count(kKnobs, name, &Knob::name) == 0) {
    throw UsageError("Cannot find knob " + name, UnknownChoice("knob", name, NamesOf(kKnobs)).remedy());
  }
  const Knob& knob = Choose(kKnobs, name, "knob");
  if (equals == std::string::npos)
    throw UsageError("the knob " + name + " needs a value",
                     "write -knob " + name + "=" + std::string(knob.values));
  knob.apply(plan, setting.substr(equals + 1));
}

}  // namespace xprof
