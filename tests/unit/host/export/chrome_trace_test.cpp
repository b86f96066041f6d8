// The events of the trace export.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "host/export/chrome_trace.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

using testing::ElementsAre;

class TraceExport : public testing::Test, public MadeProfile {
 protected:
  // "PHASE NAME MICROSECONDS on TRACK" for each event that has one of these phases.
  std::vector<std::string> Events(const std::string& phases) const {
    const nlohmann::json trace = nlohmann::json::parse(Report(WriteChromeTrace));
    std::map<int, std::string> track_names;
    std::vector<std::string> events;
    for (const nlohmann::json& event : trace["traceEvents"]) {
      const std::string phase = event["ph"];
      const std::string name = event["name"];
      if (name == "thread_name") track_names[event["tid"]] = event["args"]["name"];
      if (!Contains(phases, phase)) continue;
      events.push_back(fmt::format("{} {} {:.0f} on {}", phase, name, event["ts"].get<double>(),
                                   track_names.at(event["tid"])));
    }
    return events;
  }
};

TEST_F(TraceExport, NeighboringSamplesShareTheirCommonCallers) {
  Add("main a", kMillisecond);
  time_ns = 2 * kMillisecond;
  Add("main b", kMillisecond);
  EXPECT_THAT(Events("BE"),
              ElementsAre("B main 0 on app (10)", "B a 0 on app (10)", "E a 1000 on app (10)",
                          "B b 1000 on app (10)", "E b 2000 on app (10)", "E main 2000 on app (10)"));
}

TEST_F(TraceExport, AGapClosesTheWholeStack) {
  Add("main", kMillisecond);
  time_ns = 9 * kMillisecond;
  Add("main", kMillisecond);
  EXPECT_THAT(Events("BE"), ElementsAre("B main 0 on app (10)", "E main 1000 on app (10)",
                                        "B main 8000 on app (10)", "E main 9000 on app (10)"));
}

TEST_F(TraceExport, AWaitIsASliceAndAnEventAnInstantEachOnItsOwnTrack) {
  AddMetric(MakeMetric(MetricRole::kWaitTime, 1));
  Add("main read", kMillisecond);
  AddMetric(MakeEventMetric("faults", 2, /*period=*/1));
  Add("main touch", 1);
  EXPECT_THAT(Events("Xi"),
              ElementsAre("X read 1000 on app (10) Wait Time", "i touch 1000 on app (10) faults"));
}

TEST_F(TraceExport, OverlappingLaunchesGetLanes) {
  const uint32_t queue = AddQueue("gpu");
  AddLaunch("first", queue, 2 * kMillisecond);
  time_ns = 2 * kMillisecond;
  AddLaunch("second", queue, kMillisecond);
  time_ns = 3 * kMillisecond;
  AddLaunch("third", queue, kMillisecond);
  EXPECT_THAT(Events("X"), ElementsAre("X first 1000 on gpu, queue 1 of process 10",
                                       "X second 2000 on gpu, queue 1 of process 10 (lane 2)",
                                       "X third 3000 on gpu, queue 1 of process 10"));
}

TEST_F(TraceExport, AnArrowLeadsFromTheCallToItsLaunch) {
  AddLaunch("kernel", AddQueue("gpu"), kMillisecond);
  EXPECT_THAT(Events("sf"), ElementsAre("s launch 999 on app (10) Host API Time",
                                        "f launch 1000 on gpu, queue 1 of process 10"));
}

}  // namespace
}  // namespace xprof
