#include "host/collect/run_plan.h"

#include <gmock/gmock.h>

#include "host/pmu/formulas.h"
#include "target/base/text.h"
#include "target/inject/abi/trace.h"
#include "tests/unit/host/pmu/described_targets.h"

namespace xprof {
namespace {

std::vector<StartRequest> RunsOn(const TargetInfo& target, const TryGroups& kernel,
                                 const CollectionPlan& plan) {
  return PlanRuns(plan, {[&] { return target; }, kernel});
}

template <typename Record>
std::vector<Record> PreambleRecords(const StartRequest& run) {
  std::vector<Record> records;
  ByteReader preamble(run.preamble);
  RecordView view;
  while (NextRecord(preamble, view)) {
    Record record;
    if (view.As(record)) records.push_back(record);
  }
  return records;
}

TEST(RunPlan, WithoutEventsTheTargetIsAskedNothing) {
  // Calling an empty function would throw.
  EXPECT_EQ(PlanRuns(CollectionPlan(), TargetQueries()).size(), 1U);
}

TEST(RunPlan, TheDurationTypeScalesTheIntervalWithinItsRange) {
  const auto interval_ns = [](uint64_t asked_ns, double scale) {
    const CollectionPlan plan{.request = {.interval_ns = asked_ns}, .duration_scale = scale};
    return PlanRuns(plan, TargetQueries()).at(0).interval_ns;
  };
  EXPECT_EQ(interval_ns(0, 1), 0U);  // The driver chooses.
  EXPECT_EQ(interval_ns(0, 10), 10 * kMillisecond);
  EXPECT_EQ(interval_ns(500 * kMillisecond, 10), kSecond);
}

TEST(RunPlan, TheDurationTypeScalesPeriodsToo) {
  const CollectionPlan plan{.events = {.named = {"branches:sa=100"}, .period_scale = 2},
                            .duration_scale = 10};
  const StartRequest run = RunsOn(Zen3Target(), KernelWithCounters(4), plan).at(0);
  EXPECT_EQ(run.groups.at(0).events.at(0).metric.period, 2000U);
}

TEST(RunPlan, TheEventModeHoldsForEachEventThatHasNoneOfItsOwn) {
  const auto user_and_kernel = [](const std::string& event, EventMode mode) {
    const CollectionPlan plan{.request = {.exclusions = {.mode = mode}}, .events = {.named = {event}}};
    const EventSpec spec = RunsOn(Zen3Target(), KernelWithCounters(4), plan).at(0).groups.at(0).events.at(0);
    return std::pair(spec.user, spec.kernel);
  };
  EXPECT_EQ(user_and_kernel("branches", EventMode::kAll), std::pair(true, true));
  EXPECT_EQ(user_and_kernel("branches", EventMode::kUser), std::pair(true, false));
  EXPECT_EQ(user_and_kernel("branches", EventMode::kKernel), std::pair(false, true));
  EXPECT_EQ(user_and_kernel("branches:k", EventMode::kUser), std::pair(false, true));
}

TEST(RunPlan, TimeTracesAndNotesComeFromTheFirstRunAlone) {
  CollectionPlan plan{.events = {.named = {"CPU_CLK_UNHALTED.THREAD", "branches"}, .may_rerun = true}};
  plan.request.trace_flags = kTraceCommands | kTraceItt;
  plan.request.measures_waits = true;
  plan.request.call_counting = CallCounting::kEstimate;
  const std::vector<StartRequest> runs = RunsOn(Zen3Target(), KernelWithCounters(1), plan);
  ASSERT_EQ(runs.size(), 2U);

  EXPECT_TRUE(runs[0].samples_clock);
  EXPECT_EQ(runs[0].call_counting, CallCounting::kFindHottest);
  EXPECT_EQ(PreambleRecords<NoteRecord>(runs[0]).size(), 1U);

  EXPECT_FALSE(runs[1].samples_clock);
  EXPECT_FALSE(runs[1].measures_waits);
  EXPECT_EQ(runs[1].trace_flags, kTraceItt);
  EXPECT_EQ(runs[1].call_counting, CallCounting::kOff);
  EXPECT_TRUE(PreambleRecords<NoteRecord>(runs[1]).empty());
}

TEST(RunPlan, EveryRunCarriesTheFormulasOfItsOwnCpu) {
  const CollectionPlan plan{.events = {.topics = kCpi, .may_rerun = true}};
  const std::pair<TargetInfo, std::string> cases[] = {
      {Zen3Target(), "cycles instructions /"},
      {KnightsCornerTarget(), "CPU_CLK_UNHALTED INSTRUCTIONS_EXECUTED /"}};
  for (const auto& [target, postfix] : cases) {
    const std::vector<StartRequest> runs = RunsOn(target, KernelWithCounters(1), plan);
    ASSERT_EQ(runs.size(), 2U);
    for (const StartRequest& run : runs) {
      const std::vector<FormulaRecord> formulas = PreambleRecords<FormulaRecord>(run);
      ASSERT_EQ(formulas.size(), 1U);
      EXPECT_EQ(Join(formulas[0].postfix, " "), postfix);
    }
  }
}

TEST(RunPlan, UnderPtraceTheClockStandsInForCycles) {
  const CollectionPlan plan{.request = {.driver = DriverChoice::kPtrace, .samples_clock = false},
                            .events = {.named = {"cycles"}}};
  const StartRequest run = RunsOn(Zen3Target(), KernelWithCounters(4), plan).at(0);
  EXPECT_TRUE(run.samples_clock);
  EXPECT_EQ(run.interval_ns, kMillisecond);
  EXPECT_TRUE(run.groups.empty());
  EXPECT_THAT(PreambleRecords<NoteRecord>(run).at(0).text,
              testing::HasSubstr("ptrace driver has no counters"));
}

TEST(RunPlan, ARunThatOnlyCountsAlsoCountsCpuTimeAndFaults) {
  const CollectionPlan plan{.request = {.samples_clock = false},
                            .events = {.named = {"branches"}, .counts_only = true}};
  const StartRequest run = RunsOn(Zen3Target(), KernelWithCounters(4), plan).at(0);
  EXPECT_FALSE(run.samples_clock);
  ASSERT_EQ(run.groups.size(), 3U);

  const MetricRecord& branches = run.groups[0].events.at(0).metric;
  const MetricRecord& cpu_time = run.groups[1].events.at(0).metric;
  const MetricRecord& faults = run.groups[2].events.at(0).metric;
  EXPECT_EQ(cpu_time.role, MetricRole::kCpuTime);
  EXPECT_EQ(cpu_time.kind, MetricKind::kCountedOnly);
  EXPECT_EQ(faults.role, MetricRole::kEvent);
  EXPECT_EQ((std::set{branches.id, cpu_time.id, faults.id}).size(), 3U);
}

TEST(RunPlan, WhereNothingCanBeCountedTheClockIsSampled) {
  const CollectionPlan plan{.request = {.samples_clock = false},
                            .events = {.topics = kCpi, .counts_only = true}};
  const StartRequest run = RunsOn(Zen3Target(), KernelWithCounters(0), plan).at(0);
  EXPECT_TRUE(run.samples_clock);
  EXPECT_TRUE(run.groups.empty());
}

TEST(RunPlan, CallsAreCountedForEightFunctionsAtMostAndFourInARun) {
  const auto function_counts = [](size_t hot_count) {
    std::vector<size_t> counts;
    for (const StartRequest& run : PlanCallCountingRuns({}, std::vector<FunctionEntry>(hot_count))) {
      EXPECT_EQ(run.call_counting, CallCounting::kExact);
      EXPECT_FALSE(run.samples_clock);
      EXPECT_NE(run.groups.at(0).events.at(0).metric.id, kCpuTimeMetric);
      counts.push_back(run.counted_functions.size());
    }
    return counts;
  };
  EXPECT_THAT(function_counts(0), testing::IsEmpty());
  EXPECT_THAT(function_counts(5), testing::ElementsAre(4, 1));
  EXPECT_THAT(function_counts(1000), testing::ElementsAre(4, 4));
}

}  // namespace
}  // namespace xprof
