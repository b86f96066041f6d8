#include "host/query/derived.h"

#include <gmock/gmock.h>

#include "host/diagnosis/diagnosis.h"
#include "host/query/default_metric.h"
#include "tests/unit/host/query/rows.h"

namespace xprof {
namespace {

using namespace made;
using testing::ElementsAre;
using testing::HasSubstr;

// In a row with 600 cycles and 200 instructions.
Cell ValueOfPostfix(const std::vector<std::string>& postfix, bool is_percent = false) {
  Profile profile;
  for (const char* name : {"cycles", "instructions", "starved"}) {
    profile.metrics.push_back({MakeEventMetric(name, /*id=*/0)});
  }
  profile.metrics[2].enabled_ns = 1;
  const std::vector<uint64_t> values = {600, 200, 0};
  return FormulaCell(profile, {.postfix = postfix, .is_percent = is_percent}, values);
}

TEST(FormulaValues, OperatorsTakeTheirOperandsInOrder) {
  EXPECT_EQ(ValueOfPostfix({"cycles", "instructions", "/"}), Cell::Ratio(3));
  EXPECT_EQ(ValueOfPostfix({"cycles", "instructions", "0.5", "*", "-", "7", "+"}), Cell::Ratio(507));
}

TEST(FormulaValues, AShareStaysWithinItsRange) {
  EXPECT_EQ(ValueOfPostfix({"instructions", "800", "/"}, /*is_percent=*/true), Cell::Percent(25));
  EXPECT_EQ(ValueOfPostfix({"1.02"}, /*is_percent=*/true), Cell::Percent(100));
  EXPECT_EQ(ValueOfPostfix({"0", "0.02", "-"}, /*is_percent=*/true), Cell::Percent(0));
}

TEST(FormulaValues, WhatCannotBeComputedIsEmpty) {
  EXPECT_EQ(ValueOfPostfix({}), Cell());
  EXPECT_EQ(ValueOfPostfix({"cycles", "0", "/"}), Cell());
  EXPECT_EQ(ValueOfPostfix({"cycles", "starved", "+"}), Cell());
  EXPECT_EQ(ValueOfPostfix({"cycles", "absent", "+"}), Cell());
  EXPECT_EQ(ValueOfPostfix({"cycles", "+"}), Cell());
  EXPECT_EQ(ValueOfPostfix({"cycles", "cycles"}), Cell());
}

TEST(FormulaValues, ALimitIsStrictAndHasADirection) {
  EXPECT_TRUE(IsBeyondLimit({.limit = "> 20"}, Cell::Percent(21)));
  EXPECT_FALSE(IsBeyondLimit({.limit = "> 20"}, Cell::Percent(20)));
  EXPECT_TRUE(IsBeyondLimit({.limit = "< 0.5"}, Cell::Ratio(0.4)));
  EXPECT_FALSE(IsBeyondLimit({.limit = "< 0.5"}, Cell()));
  EXPECT_FALSE(IsBeyondLimit({}, Cell::Ratio(1)));
}

TEST(MetricValues, ZeroIsAValueUnlessItWasNotMeasured) {
  Profile profile;
  profile.metrics = {{MakeMetric(MetricRole::kCpuTime, /*id=*/0)},
                     {MakeMetric(MetricRole::kCallCount, /*id=*/1)},
                     {MakeEventMetric("starved", /*id=*/2)}};
  profile.metrics[2].enabled_ns = 1;
  const std::vector<uint64_t> zeros(3);
  EXPECT_EQ(MetricCell(profile, 0, zeros), Cell::Time(0));
  EXPECT_EQ(MetricCell(profile, 1, zeros), Cell());
  EXPECT_EQ(MetricCell(profile, 2, zeros), Cell());
}

TEST(MetricValues, CellsKnowTheirUnits) {
  EXPECT_EQ(Cell::Amount(5, Unit::kBytes), Cell::Count(5));
  EXPECT_EQ(Cell::Change(-2e9, Unit::kNanoseconds).Number(), -2);
  EXPECT_EQ(Cell::Change(-2e9, Unit::kEvents).Number(), -2e9);
  EXPECT_EQ(Cell::Time(7).Number(), 7);
  EXPECT_EQ(Cell::Share(1, 4), Cell::Percent(25));
  EXPECT_EQ(Cell::Share(1, 0), Cell::Percent(0));
}

// A host whose CPU has this many slots in a cycle, and which retired 200 operations in 100 cycles.
Stream HostWithSlots(const std::string& host, const std::string& slots, Code function) {
  Stream stream({.host = host});
  for (const auto& [name, count] :
       {std::pair("cycles", uint64_t{100}), std::pair("retired", uint64_t{200})}) {
    const uint32_t event = stream.Event(name);
    stream.Weigh(event, {kMain, function}, count);
    stream.Write(TotalRecord{.metric = event, .total = count});
  }
  stream.Write(FormulaRecord{.name = "Per Cycle", .postfix = {"retired", "cycles", "/"}});
  if (!slots.empty()) {
    stream.Write(FormulaRecord{
        .name = "Retiring", .postfix = {"retired", "cycles", slots, "*", "/"}, .is_percent = true});
  }
  return stream;
}

std::vector<Cell> RetiringBy(const Profile& profile, DimensionId id) {
  const Groups groups = GroupSamples(profile, Query(), By({id}));
  std::vector<Cell> cells;
  cells.reserve(groups.leaves.size());
  for (const uint32_t leaf : groups.leaves) {
    cells.push_back(FormulaCell(profile, profile.formulas.at(1), groups.tree.Self(leaf)));
  }
  return cells;
}

TEST(FormulasOfSeveralHosts, EachHostsRowsGoByItsOwn) {
  const Profile profile =
      Load({HostWithSlots("skylake", "4", kSolve), HostWithSlots("icelake", "5", kQsort)});
  EXPECT_THAT(RetiringBy(profile, DimensionId::kHost), ElementsAre(Cell::Percent(50), Cell::Percent(40)));
  EXPECT_THAT(RetiringBy(profile, DimensionId::kFunction), ElementsAre(Cell::Percent(50), Cell::Percent(40)));
}

TEST(FormulasOfSeveralHosts, ASumOverDifferentFormulasHasNoValueAndAReason) {
  const Profile profile =
      Load({HostWithSlots("skylake", "4", kSolve), HostWithSlots("icelake", "5", kSolve)});
  EXPECT_THAT(RetiringBy(profile, DimensionId::kFunction), ElementsAre(Cell()));
  EXPECT_EQ(FormulaCell(profile, profile.formulas[1], CountedTotals(profile)), Cell());
  EXPECT_THAT(Diagnose(profile).at(0).text, HasSubstr("do not all have the same formula for Retiring, so"));
}

TEST(FormulasOfSeveralHosts, AFormulaThatAllShareKeepsItsValue) {
  const Profile profile =
      Load({HostWithSlots("skylake", "4", kSolve), HostWithSlots("icelake", "5", kSolve)});
  EXPECT_EQ(FormulaCell(profile, profile.formulas.at(0), CountedTotals(profile)), Cell::Ratio(2));
}

TEST(FormulasOfSeveralHosts, OneHostsValueIsNotShownAsThatOfAll) {
  const Profile profile = Load({HostWithSlots("skylake", "4", kSolve), HostWithSlots("card", "", kSolve)});
  EXPECT_THAT(RetiringBy(profile, DimensionId::kHost), ElementsAre(Cell::Percent(50), Cell()));
  EXPECT_EQ(FormulaCell(profile, profile.formulas[1], CountedTotals(profile)), Cell());
}

TEST(FormulasOfSeveralHosts, ValuesThatDoNotTellTheirHostsGetNone) {
  const Profile profile =
      Load({HostWithSlots("skylake", "4", kSolve), HostWithSlots("icelake", "5", kSolve)});
  std::vector<uint64_t> values = {100, 200};
  values.resize(profile.metrics.size());
  EXPECT_EQ(FormulaCell(profile, profile.formulas.at(1), values), Cell());
  EXPECT_EQ(FormulaCell(profile, profile.formulas[0], values), Cell::Ratio(2));
}

TEST(DefaultMetricChoice, IsTheFirstColumnUnlessOnlyAnotherEventHasSamples) {
  Stream stream;
  stream.Metric(MetricRole::kThreadHoldTime);
  const uint32_t cycles = stream.Event("cycles");
  stream.Wait(0, 5);
  EXPECT_EQ(DefaultMetric(Load({stream})), 1U);
  stream.Weigh(stream.Event("faults"), {kMain}, 1);
  EXPECT_EQ(DefaultMetric(Load({stream})), 4U);
  stream.Weigh(cycles, {kMain}, 1);
  EXPECT_EQ(DefaultMetric(Load({stream})), 1U);
  EXPECT_EQ(DefaultMetric(Profile()), 0U);
}

TEST(DefaultMetricChoice, OnAHybridCpuIsTheEventOfTheBusierCores) {
  Stream stream;
  for (const auto& [name, count] : {std::pair("cpu_atom/cycles/", 1), std::pair("cpu_core/cycles/", 2),
                                    std::pair("cpu_core/branches/", 3), std::pair("faults", 4)}) {
    const uint32_t event = stream.Event(name);
    for (int sample = 0; sample < count; ++sample) stream.Weigh(event, {kMain}, 1);
  }
  EXPECT_EQ(DefaultMetric(Load({stream})), 1U);
}

}  // namespace
}  // namespace xprof
