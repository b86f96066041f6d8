#include "host/query/query.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/unit/host/query/rows.h"

namespace xprof {
namespace {

using namespace made;
using enum DimensionId;
using testing::ElementsAre;

// Each node's name, self value and total, with a dot for each level of depth.
std::vector<std::string> TreeLines(const Profile& profile, const std::vector<DimensionId>& ids,
                                   const Query& query = {}) {
  const CallTree calls = BuildCallTree(profile, query, By(ids));
  std::vector<std::string> lines;
  calls.tree.Walk([&](uint32_t node, size_t depth) {
    lines.push_back(fmt::format("{}{} {}/{}", std::string(depth, '.'), calls.NameOf(node),
                                calls.tree.Self(node)[query.metric], calls.tree.Total(node)[query.metric]));
    return true;
  });
  return lines;
}

Profile SolverProfile() {
  Stream stream;
  stream.Cpu({kMain}, 1);
  stream.Cpu({kMain, kSolve}, 10);
  stream.Cpu({kMain, kDotInSolve}, 100);
  stream.Cpu({kMain, kSolve, kMemcpy}, 1000, /*thread=*/2);
  return Load({stream});
}

TEST(Grouping, ASampleCountsForItsInnermostFunctionAndTheHeaviestRowComesFirst) {
  EXPECT_THAT(Rows(SolverProfile(), {kFunction}),
              ElementsAre("memcpy 1000", "dot 100", "solve 10", "main 1"));
}

TEST(Grouping, WithoutInliningTheHostFunctionIsCharged) {
  EXPECT_THAT(Rows(SolverProfile(), {kFunction}, {.show_inlined = false}),
              ElementsAre("memcpy 1000", "solve 110", "main 1"));
}

TEST(Grouping, SeveralDimensionsGiveARowForEachCombination) {
  EXPECT_THAT(Rows(SolverProfile(), {kThreadId, kModule}), ElementsAre("51 libc.so.6 1000", "50 app 111"));
}

TEST(Grouping, OtherMetricsBreakTiesAndThenTheFirstAppearance) {
  Stream stream;
  for (const Code& code : {kQsort, kMain, kSolve}) stream.Cpu({code}, 5);
  stream.Weigh(stream.Event("cycles"), {kSolve}, 1);
  const Profile profile = Load({stream});
  EXPECT_THAT(Rows(profile, {kFunction}), ElementsAre("solve 5", "qsort 5", "main 5"));
}

TEST(Grouping, TheTimeOfTheAppsTasksCountsOnlyOnRequest) {
  Stream stream;
  stream.Task("phase", 0, 70);
  const Profile profile = Load({stream});
  EXPECT_THAT(Rows(profile, {kTask}), testing::IsEmpty());
  EXPECT_THAT(Rows(profile, {kTask}, {.includes_spans = true}), ElementsAre("phase 70"));
}

TEST(Grouping, ACallCountIsOfTheCalledFunctionAndInNoTree) {
  Stream stream;
  stream.Weigh(stream.Metric(MetricRole::kCallCount), {kDotInSolve}, 12);
  const Profile profile = Load({stream});
  EXPECT_THAT(Rows(profile, {kFunction}), ElementsAre("solve 12"));
  EXPECT_THAT(TreeLines(profile, {kFunction}), ElementsAre("Total 0/0"));
}

TEST(Grouping, ALineOfAnOpenClKernelPaysForTheLibraryThatItCalls) {
  Stream stream;
  stream.Cpu({kSolve, kQsort, kMemcpy}, 8);
  SymbolsByIdentity symbols = MadeSymbols();
  symbols["app"].is_kernel_code = true;
  const Profile profile = Load({stream}, Detail::kEverySample, symbols);
  EXPECT_THAT(Rows(profile, {kSourceFile, kSourceLine}), ElementsAre("solve.c 20 8"));
  EXPECT_THAT(Rows(profile, {kFunction}), ElementsAre("memcpy 8"));
}

TEST(CallTrees, EachInlinedFunctionIsANodeAndTotalsIncludeCallees) {
  EXPECT_THAT(TreeLines(SolverProfile(), {kFunction}),
              ElementsAre("Total 0/1111", ".main 1/1111", "..solve 10/1110", "...memcpy 1000/1000",
                          "...dot 100/100"));
}

TEST(CallTrees, EarlierDimensionsAreLevelsAboveTheStacks) {
  EXPECT_THAT(TreeLines(SolverProfile(), {kThreadId, kFunction}, {.show_inlined = false}),
              ElementsAre("Total 0/1111", ".TID 51 0/1000", "..main 0/1000", "...solve 0/1000",
                          "....memcpy 1000/1000", ".TID 50 0/111", "..main 1/111", "...solve 110/110"));
}

TEST(CallTrees, RecursionKeepsEachLevel) {
  Stream stream;
  stream.Cpu({kSolve, kSolve}, 3);
  EXPECT_THAT(TreeLines(Load({stream}), {kFunction}), ElementsAre("Total 0/3", ".solve 0/3", "..solve 3/3"));
}

TEST(CallTrees, ALineIsNamedWithItsFile) {
  Stream stream;
  stream.Cpu({kMain, kQsort}, 3);
  EXPECT_THAT(TreeLines(Load({stream}), {kSourceLine}),
              ElementsAre("Total 0/3", ".main.c:10 0/3", "..[Unknown] 3/3"));
}

TEST(CallTrees, AWalkCanDropChildrenAndEndEarly) {
  const Profile profile = SolverProfile();
  const CallTree calls = BuildCallTree(profile, {}, By({kThread, kFunction}));
  std::vector<std::string> names;
  const auto visit = [&](uint32_t node, size_t /*depth*/) {
    names.push_back(calls.NameOf(node));
    return !calls.IsFrame(node);
  };
  const auto keep_lightest = [](std::vector<uint32_t>& children) { children = {children.back()}; };
  calls.tree.Walk(visit, keep_lightest);
  EXPECT_THAT(names, ElementsAre("Total", "main (TID: 50)", "main"));
}

}  // namespace
}  // namespace xprof
