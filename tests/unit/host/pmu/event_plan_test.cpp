#include "host/pmu/event_plan.h"

#include <gmock/gmock.h>

#include "host/base/error.h"
#include "host/pmu/countable_events.h"
#include "host/pmu/formulas.h"
#include "target/base/text.h"
#include "tests/unit/host/pmu/described_targets.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Such as "a b | c", for two groups.
std::string GroupsAsText(const std::vector<EventGroup>& groups) {
  std::vector<std::string> texts;
  for (const EventGroup& group : groups) {
    std::vector<std::string> names;
    names.reserve(group.events.size());
    for (const EventSpec& event : group.events) names.push_back(event.metric.name);
    texts.push_back(Join(names, " "));
  }
  return Join(texts, " | ");
}

std::string PostfixOf(const EventPlan& plan, const std::string& name) {
  for (const FormulaRecord& formula : plan.formulas) {
    if (formula.name == name) return Join(formula.postfix, " ");
  }
  return "no such formula";
}

const MetricRecord& LeaderOf(const EventPlan& plan, size_t group) {
  return plan.runs.at(0).at(group).events.at(0).metric;
}

Error PlanningError(const EventRequest& request, const TargetInfo& target, const TryGroups& kernel) {
  try {
    PlanEventsFor(request, target, kernel);
  } catch (const Error& error) {
    return error;
  }
  return {"it was planned", "", ExitStatus::kOk};
}

TargetInfo TargetWithoutCounters() {
  TargetInfo target = Zen3Target();
  target.no_counters = {"there is no PMU", "get one"};
  target.machine.cpu_hertz = 2000000000;
  return target;
}

TEST(EventPlanner, NamedCyclesAndInstructionsGiveCpiFromOneGroup) {
  const EventPlan plan = PlanEventsFor({.named = {"page-faults", "instructions", "cycles"}}, Zen3Target(),
                                       KernelWithCounters(4));
  EXPECT_EQ(PostfixOf(plan, "CPI Rate"), "cycles instructions /");
  EXPECT_EQ(GroupsAsText(plan.runs.at(0)), "cycles instructions | page-faults");
}

TEST(EventPlanner, AnEventWithAModifierIsNotUsedForCpi) {
  const EventPlan plan =
      PlanEventsFor({.named = {"cycles:u", "instructions"}}, Zen3Target(), KernelWithCounters(4));
  EXPECT_THAT(plan.formulas, IsEmpty());
}

TEST(EventPlanner, OnlyEventsThatInterruptHaveSkid) {
  const auto has_skid = [](const std::string& event) {
    return LeaderOf(PlanEventsFor({.named = {event}}, Zen3Target(), KernelWithCounters(4)), 0).HasSkid();
  };
  EXPECT_TRUE(has_skid("cycles"));
  EXPECT_FALSE(has_skid("cycles:pp"));
  EXPECT_FALSE(has_skid("page-faults"));
}

TEST(EventPlanner, AnEventThatIsNamedTwiceGetsTwoNames) {
  const EventPlan plan =
      PlanEventsFor({.named = {"branches:sa=5", "branches:sa=7"}}, Zen3Target(), KernelWithCounters(4));
  EXPECT_EQ(GroupsAsText(plan.runs.at(0)), "branches | branches#2");
  EXPECT_EQ(LeaderOf(plan, 1).period, 7U);
}

TEST(EventPlanner, ScalesEveryPeriodButNeverToZero) {
  const EventPlan plan = PlanEventsFor({.named = {"branches:sa=1000", "major-faults"}, .period_scale = 0.25},
                                       Zen3Target(), KernelWithCounters(4));
  EXPECT_EQ(LeaderOf(plan, 0).period, 250U);
  EXPECT_EQ(LeaderOf(plan, 1).period, 1U);
}

TEST(EventPlanner, CountingAloneTakesNoSamples) {
  const EventPlan plan =
      PlanEventsFor({.named = {"branches"}, .counts_only = true}, Zen3Target(), KernelWithCounters(4));
  EXPECT_EQ(LeaderOf(plan, 0).period, 0U);
  EXPECT_EQ(LeaderOf(plan, 0).kind, MetricKind::kCountedOnly);
  EXPECT_TRUE(LeaderOf(plan, 0).IsEvent());
}

TEST(EventPlanner, AFormulaOfOneEventBecomesItsColumnTitle) {
  const EventPlan plan = PlanEventsFor({.topics = kCpi}, SkylakeTarget(), KernelWithCounters(4));
  EXPECT_EQ(LeaderOf(plan, 0).name, "CPU_CLK_UNHALTED.THREAD");
  EXPECT_EQ(LeaderOf(plan, 0).title, "Clockticks");
  ASSERT_EQ(plan.formulas.size(), 1U);
  EXPECT_EQ(PostfixOf(plan, "CPI Rate"), "CPU_CLK_UNHALTED.THREAD INST_RETIRED.ANY /");
}

TEST(EventPlanner, EachTargetGetsItsOwnIssueWidth) {
  const EventPlan narrow = PlanEventsFor({.topics = kTopDown}, ArmTarget(5), KernelWithCounters(8));
  const EventPlan wide = PlanEventsFor({.topics = kTopDown}, ArmTarget(8), KernelWithCounters(8));
  EXPECT_EQ(PostfixOf(narrow, "Retiring"), "op_retired op_spec / 1 stall_slot 5 cycles * / - *");
  EXPECT_EQ(PostfixOf(wide, "Retiring"), "op_retired op_spec / 1 stall_slot 8 cycles * / - *");
}

TEST(EventPlanner, AThresholdIsStoredAsTheFormatHasIt) {
  const FormulaRecord lanes =
      PlanEventsFor({.topics = kVectors}, KnightsCornerTarget(), KernelWithCounters(2)).formulas.at(0);
  EXPECT_EQ(lanes.limit, "< 8");
  EXPECT_THAT(lanes.advice, HasSubstr("Vector lanes are idle"));
  EXPECT_FALSE(lanes.is_percent);

  const FormulaRecord back_end =
      PlanEventsFor({.topics = kTopDown}, SkylakeTarget(), KernelWithCounters(8)).formulas.at(3);
  EXPECT_EQ(back_end.limit, "> 20");
  EXPECT_TRUE(back_end.is_percent);
}

TEST(EventPlanner, TopDownIsUnavailableWhenTheIssueWidthIsUnknown) {
  const EventPlan plan = PlanEventsFor({.topics = kTopDown}, ArmTarget(0), KernelWithCounters(8));
  EXPECT_EQ(PostfixOf(plan, "Retiring"), "");
}

TEST(EventPlanner, AnAnalysisDoesWithoutAMissingEventAndSaysSo) {
  const EventPlan plan =
      PlanEventsFor({.topics = kCpi}, Zen3Target(), KernelWithCounters(4, {"instructions"}));
  EXPECT_EQ(GroupsAsText(plan.runs.at(0)), "cycles");
  EXPECT_EQ(PostfixOf(plan, "CPI Rate"), "");
  ASSERT_EQ(plan.notes.size(), 1U);
  EXPECT_EQ(plan.notes[0].severity, Severity::kNote);
  EXPECT_THAT(plan.notes[0].text, HasSubstr("unavailable: instructions (this CPU or kernel lacks them)"));
}

TEST(EventPlanner, AnAnalysisWithoutAnyCounterWarnsWithTheRemedy) {
  const EventPlan plan = PlanEventsFor({.topics = kCpi}, TargetWithoutCounters(), KernelWithCounters(0));
  EXPECT_THAT(plan.runs, ElementsAre(IsEmpty()));
  ASSERT_EQ(plan.notes.size(), 1U);
  EXPECT_EQ(plan.notes[0].severity, Severity::kWarning);
  EXPECT_THAT(plan.notes[0].text, HasSubstr("cycles, instructions (there is no PMU; get one)"));
}

TEST(EventPlanner, TheCpuClockStandsInForCyclesAtTheSameRate) {
  const auto interval_ns = [](const std::string& event) {
    return PlanEventsFor({.named = {event}}, TargetWithoutCounters(), KernelWithCounters(0))
        .clock_interval_ns;
  };
  EXPECT_EQ(interval_ns("cycles"), 1000000U);
  EXPECT_EQ(interval_ns("cycles:sa=8000000"), 4000000U);  // At 2 GHz.
  EXPECT_EQ(interval_ns("cycles:sa=1"), 10000U);
}

TEST(EventPlanner, AnUnknownNameIsAUsageErrorWithASuggestion) {
  const Error error = PlanningError({.named = {"page-fault"}}, ArmTarget(4), KernelWithCounters(4));
  EXPECT_EQ(error.status(), ExitStatus::kUsage);
  EXPECT_STREQ(error.what(), "cannot count page-fault: this CPU has no event of that name");
  EXPECT_THAT(error.remedy(), HasSubstr("did you mean page-faults"));
}

TEST(EventPlanner, MissingCountersAreBlamedForHardwareEventsOnly) {
  TargetInfo target = ArmTarget(4);
  target.no_counters = {"there is no PMU", "get one"};
  const Error hardware = PlanningError({.named = {"branches"}}, target, KernelWithCounters(0));
  EXPECT_EQ(hardware.status(), ExitStatus::kFailed);
  EXPECT_STREQ(hardware.what(), "cannot count branches: there is no PMU");
  EXPECT_THAT(hardware.remedy(), HasSubstr("get one; "));

  const Error software = PlanningError({.named = {"page-faults"}}, target, KernelWithCounters(0));
  EXPECT_STREQ(software.what(), "cannot count page-faults: too many events");
}

TEST(EventPlanner, TakesAHundredEventsAtMost) {
  EventRequest request{.named = std::vector<std::string>(100, "branches")};
  EXPECT_EQ(PlanEventsFor(request, ArmTarget(4), KernelWithCounters(4)).runs.at(0).size(), 100U);
  request.named.emplace_back("branches");
  EXPECT_EQ(PlanningError(request, ArmTarget(4), KernelWithCounters(4)).status(), ExitStatus::kUsage);
}

TEST(EventPlanner, CopiesAnEventThatTwoGroupsNeed) {
  const EventPlan plan = PlanEventsFor({.topics = kTlb}, KnightsCornerTarget(), KernelWithCounters(2));
  EXPECT_EQ(GroupsAsText(plan.runs.at(0)),
            "DATA_PAGE_WALK DATA_READ_OR_WRITE | LONG_DATA_PAGE_WALK DATA_READ_OR_WRITE@4 | "
            "DATA_PAGE_WALK@5 LONG_DATA_PAGE_WALK@6");
  EXPECT_EQ(PostfixOf(plan, "L2 TLB Miss Ratio"), "LONG_DATA_PAGE_WALK DATA_READ_OR_WRITE@4 /");
  EXPECT_EQ(LeaderOf(plan, 1).kind, MetricKind::kOrdinary);
  EXPECT_EQ(LeaderOf(plan, 2).kind, MetricKind::kCopy);
}

TEST(EventPlanner, GrowsAGroupRatherThanCopyItsEvents) {
  const EventPlan plan = PlanEventsFor({.topics = kTlb}, KnightsCornerTarget(), KernelWithCounters(3));
  EXPECT_EQ(GroupsAsText(plan.runs.at(0)), "DATA_PAGE_WALK DATA_READ_OR_WRITE LONG_DATA_PAGE_WALK");
}

TEST(EventPlanner, LeavesACounterToTheNmiWatchdog) {
  TargetInfo target = KnightsCornerTarget();
  target.nmi_watchdog = true;
  EXPECT_EQ(PlanEventsFor({.topics = kTlb}, target, KernelWithCounters(3)).runs.at(0).size(), 3U);
  EXPECT_EQ(PlanEventsFor({.topics = kTlb}, target, KernelWithCounters(4)).runs.at(0).size(), 1U);
}

TEST(EventPlanner, AFormulaThatOutnumbersTheCountersIsMultiplexed) {
  const EventPlan plan = PlanEventsFor({.topics = kCpi}, Zen3Target(), KernelWithCounters(1));
  EXPECT_EQ(GroupsAsText(plan.runs.at(0)), "cycles | instructions");
  EXPECT_EQ(PostfixOf(plan, "CPI Rate"), "cycles instructions /");
}

TEST(EventPlanner, RerunsInsteadOfMultiplexingWhenAllowed) {
  EventRequest request{.named = {"branches", "branch-misses", "cache-misses"}};
  EXPECT_EQ(PlanEventsFor(request, Zen3Target(), KernelWithCounters(2)).runs.size(), 1U);

  request.may_rerun = true;
  const EventPlan plan = PlanEventsFor(request, Zen3Target(), KernelWithCounters(2));
  ASSERT_EQ(plan.runs.size(), 2U);
  EXPECT_EQ(GroupsAsText(plan.runs[0]), "branches | branch-misses");
  EXPECT_EQ(GroupsAsText(plan.runs[1]), "cache-misses");
}

TEST(EventPlanner, GroupsThatFitTogetherShareATurn) {
  const EventPlan plan =
      PlanEventsFor({.named = {"cycles", "instructions", "branches", "cache-misses", "branch-misses"}},
                    Zen3Target(), KernelWithCounters(3));
  ASSERT_EQ(GroupsAsText(plan.runs.at(0)), "cycles instructions | branches | cache-misses | branch-misses");
  const auto has_turn = [](uint32_t turn) { return testing::Field(&EventGroup::turn, turn); };
  EXPECT_THAT(plan.runs[0], ElementsAre(has_turn(0), has_turn(0), has_turn(1), has_turn(1)));
}

TEST(EventPlanner, BandwidthIsEstimatedOnKnightsCornerAndSaidToBe) {
  const EventPlan plan = PlanEventsFor({.topics = kBandwidth}, KnightsCornerTarget(), KernelWithCounters(2));
  EXPECT_EQ(PostfixOf(plan, "Estimated Memory Writes (MB)"),
            "L2_VICTIM_REQ_WITH_DATA SNP_HITM_L2 + 64 * 1000000 /");
  ASSERT_EQ(plan.notes.size(), 1U);
  EXPECT_THAT(plan.notes[0].text,
              HasSubstr("perf_event lacks the counters of the card's memory controllers"));
}

TEST(EventPlanner, BandwidthIsNotInventedForAnotherCpu) {
  const EventPlan plan = PlanEventsFor({.topics = kBandwidth}, Zen3Target(), KernelWithCounters(4));
  EXPECT_THAT(plan.formulas, IsEmpty());
  ASSERT_EQ(plan.notes.size(), 1U);
  EXPECT_EQ(plan.notes[0].severity, Severity::kWarning);
  EXPECT_THAT(plan.notes[0].text, HasSubstr("only for Knights Corner"));
}

TEST(EventPlanner, NoTwoEventsShareAnId) {
  const unsigned every_topic = kCpi | kCaches | kBranches | kTlb | kTopDown | kVectors | kMemoryTraffic;
  const EventPlan plan = PlanEventsFor({.topics = every_topic}, SkylakeTarget(), KernelWithCounters(4));
  std::set<uint32_t> ids;
  for (const EventGroup& group : plan.runs.at(0)) {
    for (const EventSpec& event : group.events) EXPECT_TRUE(ids.insert(event.metric.id).second);
  }
  EXPECT_GT(ids.size(), 10U);
}

TEST(CountableEvents, LeavesOutWhatTheKernelRefuses) {
  std::set<std::string> names;
  for (const auto& event : ListCountableEvents(Catalogue(ArmTarget(4)), KernelWithCounters(4, {"op_spec"}))) {
    names.insert(event.name);
  }
  EXPECT_TRUE(names.contains("op_retired"));
  EXPECT_TRUE(names.contains("page-faults"));
  EXPECT_FALSE(names.contains("op_spec"));
}

}  // namespace
}  // namespace xprof
