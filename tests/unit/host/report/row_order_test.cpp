// A table is sorted by a column that it shows.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "host/report/callstacks.h"
#include "host/report/hotspots.h"
#include "host/report/top_down.h"
#include "tests/unit/scripted_stream.h"

namespace xprof {
namespace {

class RowOrder : public testing::Test {
 protected:
  // f0, f1 and f2 have less CPU time in that order.
  static Profile ThreeFunctions() {
    ScriptedStream stream;
    for (uint32_t function = 0; function < 3; ++function)
      stream.Add({function}, (3 - function) * kMillisecond);
    return ScriptedStream::Read(stream.Finish());
  }

  void AddEvent(const std::string& name, const std::array<uint32_t, 3>& counts) {
    MetricInfo event{MakeEventMetric(name, static_cast<uint32_t>(profile_.metrics.size()), /*period=*/1)};
    for (size_t function = 0; function < counts.size(); ++function) {
      Sample sample = time_samples_[function];
      sample.metric = static_cast<decltype(sample.metric)>(profile_.metrics.size());
      sample.weight = counts[function];
      profile_.samples.push_back(sample);
      event.sampled += counts[function];
    }
    profile_.metrics.push_back(event);
  }

  static std::vector<std::string> FunctionsIn(const Output& out) {
    const nlohmann::json table = nlohmann::json::parse(out.gathered());
    std::vector<std::string> names;
    for (const nlohmann::json& row : table["rows"]) {
      const nlohmann::json& name = row[table["columns"][0].get<std::string>()];
      if (name.is_string() && name != "Total") names.push_back(name);
    }
    return names;
  }

  std::vector<std::string> FunctionsIn(decltype(&WriteHotspots) write) const {
    Output out;
    write(profile_, options_, out);
    return FunctionsIn(out);
  }

  Profile profile_ = ThreeFunctions();
  const std::vector<Sample> time_samples_{profile_.samples.begin(), profile_.samples.end()};
  ReportOptions options_{{Format::kJson}};
};

TEST_F(RowOrder, HardwareEventsFollowTheFirstEvent) {
  AddEvent("faults", {1, 9, 5});
  EXPECT_THAT(FunctionsIn(WriteHardwareEvents), testing::ElementsAre("f1", "f2", "f0"));
  EXPECT_THAT(FunctionsIn(WriteHotspots), testing::ElementsAre("f0", "f1", "f2"));
  options_.threshold_percent = 50;
  EXPECT_THAT(FunctionsIn(WriteHardwareEvents), testing::ElementsAre("f1"));
}

TEST_F(RowOrder, AnEventWithoutSamplesDoesNotWeigh) {
  AddEvent("never scheduled", {0, 0, 0});
  AddEvent("faults", {1, 5, 9});
  options_.threshold_percent = 90;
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
  options_.columns = {"misses"};
  for (const auto write : {WriteHotspots, WriteHardwareEvents, WriteTopDown, WriteCallStacks})
    EXPECT_THAT(FunctionsIn(write), testing::ElementsAre("f1", "f2", "f0"));
}

TEST_F(RowOrder, ANamedMetricSortsEvenIfItIsNotShown) {
  AddEvent("faults", {1, 9, 5});
  options_.is_metric_named = true;
  EXPECT_THAT(FunctionsIn(WriteHardwareEvents), testing::ElementsAre("f0", "f1", "f2"));
}

}  // namespace
}  // namespace xprof
