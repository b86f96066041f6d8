// Folded stacks and flame graphs.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/export/flame_graph.h"
#include "host/export/folded.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

using testing::HasSubstr;

class FlameExports : public testing::Test, public MadeProfile {
 protected:
  FlameExports() { options.style.format = Format::kText; }
};

TEST_F(FlameExports, ALineIsAStackFromItsRootAndItsMicroseconds) {
  Add("main solve", 3 * kMillisecond);
  Add("main", 2 * kMillisecond);
  Add("main pack;all", 1 * kMillisecond);
  EXPECT_EQ(Report(WriteFolded), "main 2000\nmain;solve 3000\nmain;pack:all 1000\n");
}

TEST_F(FlameExports, RoundedLinesAddUpToTheTotal) {
  for (const char* function : {"a", "b", "c", "d", "e"}) Add(function, 1400);
  EXPECT_EQ(Report(WriteFolded), "a 1\nb 2\nc 1\nd 2\ne 1\n");
}

TEST_F(FlameExports, FunctionsOfOneNameMakeOneLine) {
  Add("init", kMicrosecond);
  Add("init@libm.so", kMicrosecond);
  EXPECT_EQ(Report(WriteFolded), "init 2\n");
}

TEST_F(FlameExports, AnEventKeepsItsCount) {
  AddMetric(MakeEventMetric("misses", 1, /*period=*/7));
  Add("main", 1400);
  options.query.metric = metric;
  EXPECT_EQ(Report(WriteFolded), "main 1400\n");
}

TEST_F(FlameExports, TwoResultsGiveTwoWeightsOnEachLine) {
  Add("gone", 1 * kMicrosecond);
  MadeProfile second;
  second.Add("new", 2 * kMicrosecond);
  EXPECT_EQ(Compare(CompareFolded, second), "gone 1 0\nnew 0 2\n");
}

TEST_F(FlameExports, ABoxStartsWhereItsSiblingEndsAndItsChildWithIt) {
  Add("heavy", 3 * kSecond);
  Add("light inner<&>", 1 * kSecond);
  const std::string svg = Report(WriteFlameGraph);
  EXPECT_THAT(svg, HasSubstr(R"(<title>heavy (3.000s, 75.00 %)</title><rect x="0.0" y="51" width="899.5")"));
  EXPECT_THAT(svg, HasSubstr(R"(<title>light (1.000s, 25.00 %)</title><rect x="900.0" y="51")"));
  EXPECT_THAT(svg, HasSubstr(R"(<title>inner&lt;&amp;&gt; (1.000s, 25.00 %)</title><rect x="900.0" y="34")"));
}

TEST_F(FlameExports, ANarrowBoxHasAShortCaptionAndATinyOneIsNotDrawn) {
  Add("main", 9599 * kMillisecond);
  Add("a_long_name", 400 * kMillisecond);
  Add("tiny", 1 * kMillisecond);
  const std::string svg = Report(WriteFlameGraph);
  EXPECT_THAT(svg, HasSubstr(">a_l..</text>"));
  EXPECT_THAT(svg, testing::Not(HasSubstr("tiny")));
}

TEST_F(FlameExports, WhatGrewIsRed) {
  Add("solve", 1 * kSecond);
  MadeProfile second;
  second.Add("solve", 2 * kSecond);
  EXPECT_THAT(Compare(CompareFlameGraphs, second),
              testing::ContainsRegex("solve \\(2.000s[^\n]*fill=\"#f28b82\""));
}

}  // namespace
}  // namespace xprof
