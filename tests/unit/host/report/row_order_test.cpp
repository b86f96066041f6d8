// A table is sorted by a column that it shows.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <nlohmann/json.hpp>

#include "host/report/callstacks.h"
#include "host/report/hotspots.h"
#include "host/report/top_down.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

class RowOrder : public testing::Test, public MadeProfile {
 protected:
  // f0, f1 and f2 have less CPU time in that order.
  RowOrder() {
    options.style.format = Format::kJson;
    AddToEachFunction({3 * kMillisecond, 2 * kMillisecond, 1 * kMillisecond});
  }

  void AddToEachFunction(const std::array<uint64_t, 3>& weights) {
    Add("f0", weights[0]);
    Add("f1", weights[1]);
    Add("f2", weights[2]);
  }

  void AddEvent(const std::string& name, const std::array<uint64_t, 3>& counts) {
    AddMetric(MakeEventMetric(name, /*id=*/metric + 1, /*period=*/1));
    AddToEachFunction(counts);
  }

  std::vector<std::string> FunctionsIn(decltype(&WriteHotspots) write) const {
    const nlohmann::json table = nlohmann::json::parse(Report(write));
    const std::string first_column = table["columns"][0];
    std::vector<std::string> names;
    for (const nlohmann::json& row : table["rows"]) {
      const nlohmann::json& name = row[first_column];
      const bool is_function = name.is_string() && name != kTotalName;
      if (is_function) names.push_back(name);
    }
    return names;
  }
};

TEST_F(RowOrder, HardwareEventsFollowTheFirstEvent) {
  AddEvent("faults", {1, 9, 5});
  EXPECT_THAT(FunctionsIn(WriteHardwareEvents), testing::ElementsAre("f1", "f2", "f0"));
  EXPECT_THAT(FunctionsIn(WriteHotspots), testing::ElementsAre("f0", "f1", "f2"));
  options.threshold_percent = 50;
  EXPECT_THAT(FunctionsIn(WriteHardwareEvents), testing::ElementsAre("f1"));
}

TEST_F(RowOrder, AnEventWithoutSamplesDoesNotWeigh) {
  AddEvent("never scheduled", {0, 0, 0});
  AddEvent("faults", {1, 5, 9});
  options.threshold_percent = 90;
  EXPECT_THAT(FunctionsIn(WriteHardwareEvents), testing::ElementsAre("f2", "f1"));
}

TEST_F(RowOrder, TiesFollowTheNextColumn) {
  AddEvent("faults", {0, 0, 9});
  AddEvent("misses", {1, 5, 0});
  EXPECT_THAT(FunctionsIn(WriteHardwareEvents), testing::ElementsAre("f2", "f1", "f0"));
}

TEST_F(RowOrder, EveryTableFollowsTheChosenColumn) {
  AddEvent("faults", {9, 5, 1});
  AddEvent("misses", {1, 9, 5});
  options.columns = {"misses"};
  for (const auto write : {WriteHotspots, WriteHardwareEvents, WriteTopDown, WriteCallStacks}) {
    EXPECT_THAT(FunctionsIn(write), testing::ElementsAre("f1", "f2", "f0"));
  }
}

TEST_F(RowOrder, ANamedMetricSortsEvenIfItIsNotShown) {
  AddEvent("faults", {1, 9, 5});
  options.is_metric_named = true;
  EXPECT_THAT(FunctionsIn(WriteHardwareEvents), testing::ElementsAre("f0", "f1", "f2"));
}

}  // namespace
}  // namespace xprof
