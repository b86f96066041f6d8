#include "host/collect/analysis.h"

#include <gmock/gmock.h>

#include "host/base/choices.h"
#include "host/pmu/formulas.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

CollectionPlan PlanOfAnalysis(const std::string& name, const std::vector<std::string>& knobs = {}) {
  CollectionPlan plan;
  ApplyAnalysis(Choose(Analyses(), name, "analysis type"), knobs, plan);
  return plan;
}

std::string KnobError(const std::string& knob) {
  try {
    PlanOfAnalysis("hotspots", {knob});
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), ExitStatus::kUsage);
    return std::string(error.what()) + "; " + error.remedy();
  }
  return "it was accepted";
}

TEST(AnalysisTypes, HotspotsSamplesTheClockWithStacksAndNoEvents) {
  const CollectionPlan plan = PlanOfAnalysis("hotspots");
  EXPECT_TRUE(plan.request.samples_clock);
  EXPECT_TRUE(plan.request.stacks);
  EXPECT_FALSE(plan.events.any());
  EXPECT_EQ(plan.request.trace_flags, kTraceKernelLines | kTraceItt);
}

TEST(AnalysisTypes, EachSetsWhatItIsFor) {
  EXPECT_FALSE(PlanOfAnalysis("lightweight-hotspots").request.stacks);
  EXPECT_TRUE(PlanOfAnalysis("threading").request.measures_waits);
  EXPECT_EQ(PlanOfAnalysis("runss").request.driver, DriverChoice::kPtrace);
  EXPECT_TRUE(PlanOfAnalysis("performance-snapshot").events.counts_only);
  EXPECT_NE(PlanOfAnalysis("gpu-offload").request.trace_flags & kTraceCommands, 0U);
}

TEST(AnalysisTypes, AGpuMeasuresItselfOnlyWhenAskedAndOneThingAtATime) {
  const auto measured = [](const std::vector<std::string>& knobs) {
    return PlanOfAnalysis("gpu-hotspots", knobs).request.trace_flags & (kTraceGpuStalls | kTraceGpuCounters);
  };
  EXPECT_EQ(measured({}), 0U);
  EXPECT_EQ(measured({"gpu-profiling-mode=something-else"}), 0U);
  for (const char* knob : {"source-analysis=stall-sampling", "gpu-profiling-mode=source-analysis",
                           "profiling-mode=source-analysis", "source-analysis=mem-latency"}) {
    EXPECT_EQ(measured({knob}), kTraceGpuStalls) << knob;
    EXPECT_EQ(measured({knob, "characterization-mode=overview"}), kTraceGpuStalls) << knob;
  }
  for (const char* knob : {"gpu-profiling-mode=characterization", "profiling-mode=characterization",
                           "characterization-mode=overview", "characterization-mode=compute-extended"}) {
    EXPECT_EQ(measured({knob}), kTraceGpuCounters) << knob;
  }
}

TEST(AnalysisTypes, TheCollectorsAreVtunesThree) {
  EXPECT_THAT(NamesOf(Collectors()), testing::ElementsAre("runsa", "runsa-knc", "runss"));
}

TEST(AnalysisTypes, RunsaSamplesCyclesUnlessEventsAreNamed) {
  EXPECT_THAT(PlanOfAnalysis("runsa").events.named, testing::ElementsAre("cycles"));
  EXPECT_THAT(PlanOfAnalysis("runsa", {"event-config=a,b", "event-config=c"}).events.named,
              testing::ElementsAre("a", "b", "c"));
}

TEST(AnalysisKnobs, TheIntervalAlsoScalesPeriods) {
  const CollectionPlan plan = PlanOfAnalysis("hotspots", {"sampling-interval=2.5"});
  EXPECT_EQ(plan.request.interval_ns, 2500000U);
  EXPECT_EQ(plan.events.period_scale, 2.5);
}

TEST(AnalysisKnobs, TheDetailChoosesStacksAndCallCounts) {
  EXPECT_FALSE(PlanOfAnalysis("hotspots", {"collection-detail=hotspots-sampling"}).request.stacks);
  const StartRequest stacks =
      PlanOfAnalysis("lightweight-hotspots", {"collection-detail=stack-sampling"}).request;
  EXPECT_TRUE(stacks.stacks);
  EXPECT_EQ(stacks.call_counting, CallCounting::kOff);
  EXPECT_EQ(PlanOfAnalysis("hotspots", {"collection-detail=stack-and-callcount"}).request.call_counting,
            CallCounting::kEstimate);
}

TEST(AnalysisKnobs, AnAttachedProcessIsStoppedOnlyOnRequest) {
  EXPECT_FALSE(PlanOfAnalysis("hotspots").request.may_stop_attached);
  EXPECT_TRUE(PlanOfAnalysis("hotspots", {"stop-attached-process=true"}).request.may_stop_attached);
}

TEST(AnalysisKnobs, AddAndRemoveTopics) {
  const CollectionPlan plan =
      PlanOfAnalysis("knc-general-exploration", {"enable-tlb-metrics=false", "enable-l2-metrics=true"});
  EXPECT_EQ(plan.events.topics, static_cast<unsigned>(kCpi | kCaches | kVectors | kMemoryTraffic));
  EXPECT_EQ(PlanOfAnalysis("hotspots", {"sampling-mode=hw"}).events.topics, kCpi);
  EXPECT_EQ(PlanOfAnalysis("advanced-hotspots", {"sampling-mode=sw"}).events.topics, kCpi);
}

TEST(AnalysisKnobs, WithoutStacksLaunchesHaveNoneEither) {
  EXPECT_NE(PlanOfAnalysis("gpu-hotspots").request.trace_flags & kTraceLaunchStacks, 0U);
  const CollectionPlan plan = PlanOfAnalysis("gpu-hotspots", {"enable-stack-collection=false"});
  EXPECT_EQ(plan.request.trace_flags & kTraceLaunchStacks, 0U);
}

TEST(AnalysisKnobs, MistakesAreUsageErrorsThatHelp) {
  EXPECT_THAT(KnobError("drivr=perf"), testing::StartsWith("Cannot find knob drivr"));
  EXPECT_EQ(KnobError("driver="), "the knob driver needs a value; write -knob driver=auto|perf|ptrace");
  EXPECT_EQ(KnobError("driver"), KnobError("driver="));
  EXPECT_THAT(KnobError("sampling-interval=0.001"), testing::HasSubstr("sampling-interval"));
}

}  // namespace
}  // namespace xprof
