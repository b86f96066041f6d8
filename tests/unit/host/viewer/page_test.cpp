// The data that the page gets. tests/page drives the page itself in a browser.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "host/viewer/page.h"
#include "host/viewer/tally.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

using nlohmann::json;
using testing::ElementsAre;

class ViewerData : public testing::Test, public MadeProfile {
 protected:
  static json DataIn(const std::string& page) {
    return json::parse(Between(page, R"(type="application/json">)", "</script>"));
  }

  PageTally Tally() const { return TallyForPage(profile, options.query); }
};

TEST_F(ViewerData, NoNameCanEndTheScriptElement) {
  Add("</script>", kSecond);
  const json data = DataIn(Report(WritePage));
  EXPECT_EQ(data["functions"][data["nodeFunctions"][1].get<size_t>()]["name"], "</script>");
}

TEST_F(ViewerData, TheSummaryTellsThePageWhatEachEntryIs) {
  profile.streams[0].description.command = {"./app", "1"};
  profile.findings = {{Severity::kWarning, "Bad."}};
  options.summary_has_warnings = false;
  const json data = DataIn(Report(WritePage));

  std::map<std::string, std::vector<std::string>> values_by_role;
  for (const json& entry : data["summary"]["entries"])
    values_by_role[entry["role"]].push_back(entry["value"]);
  EXPECT_THAT(values_by_role["commandLine"], ElementsAre("./app 1"));
  EXPECT_THAT(values_by_role["warning"], ElementsAre("Bad."));
  EXPECT_THAT(values_by_role["headline"], ElementsAre("1.000s", "0s", "0", "0", "0"));
}

TEST_F(ViewerData, SourceTextIsLeftOutOnRequest) {
  source.text = "secret";
  Add("main:1", kSecond);
  EXPECT_EQ(DataIn(Report(WritePage))["files"][1]["text"], "secret");
  options.includes_source = false;
  EXPECT_THAT(Report(WritePage), testing::Not(testing::HasSubstr("secret")));
}

TEST_F(ViewerData, SamplesOfOneStackAreSummedWithinABinOnly) {
  // A run of one second has bins of two milliseconds.
  for (const uint64_t milliseconds : {0, 1, 2}) {
    time_ns = milliseconds * kMillisecond;
    Add("main", 5);
  }
  EXPECT_EQ(DataIn(Report(WritePage))["byNode"], json({1, 0, 0, 0, 10, 1, 0, 1, 0, 5}));
}

TEST_F(ViewerData, MetricsAndTracksStayApartBeyond256Metrics) {
  Add("main", 1);
  while (metric < 256) AddMetric(MakeEventMetric("event", metric + 1, /*period=*/1));
  Add("main", 2);
  AddThread("worker", 11);
  metric = 0;
  Add("main", 3);
  EXPECT_EQ(Tally().by_node.size(), 3U);
}

TEST_F(ViewerData, AQueueHasATrackOfItsOwn) {
  Add("main", kMillisecond);
  AddLaunch("kernel", AddQueue("gpu"), kMillisecond);
  const PageTally tally = Tally();
  ASSERT_EQ(tally.tracks.size(), 2U);
  EXPECT_EQ(tally.tracks[0].name, "app (TID: 10)");
  EXPECT_EQ(tally.tracks[1].name, "gpu, queue 1 of process 10");
  EXPECT_TRUE(tally.tracks[1].is_device);
}

TEST_F(ViewerData, TheLightestOfTooManyThreadsShareATrack) {
  Add("main", 1);
  for (uint32_t count = 0; count < kMostPageTracks; ++count) {
    AddThread("worker", 100 + count);
    Add("main", 1);
    Add("main", 1);
  }
  const PageTally tally = Tally();
  EXPECT_EQ(tally.tracks.size(), kMostPageTracks);
  EXPECT_EQ(tally.tracks[tally.by_node.front().track].name, "[Others]");
  EXPECT_THAT(tally.remarks, ElementsAre("2 light tracks share the track [Others]."));
}

TEST_F(ViewerData, ALightStackKeepsItsHeavyCallersAndItsOwnFunctionWhenRoomIsShort) {
  Add("main hot", kSecond);
  Add("main a b c leaf", 7);
  EXPECT_EQ(Tally().nodes.size(), 7U);

  const PageTally tally = TallyForPage(profile, options.query, /*most_entries=*/5);
  const PageTally::Node& leaf = tally.nodes[tally.by_node.back().item];
  const PageTally::Node& folded = tally.nodes[leaf.parent];
  EXPECT_EQ(tally.by_node.back().weight, 7U);
  EXPECT_EQ(profile.functions[leaf.function].symbol->name, "leaf");
  ASSERT_EQ(folded.function, PageTally::kFoldedFunction);
  EXPECT_EQ(profile.functions[tally.nodes[folded.parent].function].symbol->name, "main");
  EXPECT_THAT(tally.remarks,
              ElementsAre("Callers with under 0.001 % of every metric are shown as [Folded frames]."));
}

TEST_F(ViewerData, TheDifferenceLeavesOutLightCallsAndSaysSo) {
  Add("light", 1);
  Add("main solve", 1 * kSecond);
  MadeProfile second;
  second.Add("main solve", 2 * kSecond);
  const json data = DataIn(Compare(ComparePages, second));
  ASSERT_EQ(data["difference"].size(), 3U);
  EXPECT_EQ(data["difference"][2], json({1, "solve", kSecond, 2 * kSecond, true}));
  EXPECT_EQ(data["folded"], json({"The difference leaves out calls with under 0.01 %."}));
}

}  // namespace
}  // namespace xprof
