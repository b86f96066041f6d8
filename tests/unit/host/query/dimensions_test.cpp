#include "host/query/dimensions.h"

#include <gmock/gmock.h>

#include "host/base/error.h"
#include "tests/unit/host/query/rows.h"

namespace xprof {
namespace {

using namespace made;
using enum DimensionId;
using testing::ElementsAre;

std::map<std::string_view, std::string> ValueInEachDimension(const Profile& profile) {
  const Sample& sample = profile.samples.at(0);
  const Place place{.profile = profile, .sample = sample, .site = profile.InnermostSite(sample)};
  std::map<std::string_view, std::string> values;
  for (const Dimension& dimension : Dimensions()) values[dimension.name] = dimension.value(place).AsKey();
  return values;
}

TEST(DimensionTable, EachDimensionGivesItsFactOfASample) {
  Stream stream({.rank = 3});
  const uint32_t labels = stream.Labels({{label::kComputingTask, "saxpy"},
                                         {label::kPurpose, purpose::kCompute},
                                         {label::kTask, "phase"},
                                         {label::kTaskDomain, "solver"}});
  stream.Write(
      SampleRecord{.stack = stream.Stack({kHelperOfSolve}), .thread = 2, .cpu = 6, .labels = labels});

  const std::map<std::string_view, std::string> expected = {{"function", "helper"},
                                                            {"function-only", "helper"},
                                                            {"function-full", "helper()"},
                                                            {"function-mangled", "_Zhelper"},
                                                            {"function-file", "solve.c"},
                                                            {"function-start-address", "0x1040"},
                                                            {"source-function", "helper"},
                                                            {"module", "app"},
                                                            {"module-path", "/opt/app"},
                                                            {"source-file", "solve.c"},
                                                            {"source-file-path", "/src/solve.c"},
                                                            {"source-line", "40"},
                                                            {"address", "0x1040"},
                                                            {"process", "app"},
                                                            {"process-id", "50"},
                                                            {"thread", "worker (TID: 51)"},
                                                            {"thread-id", "51"},
                                                            {"cpuid", "6"},
                                                            {"computing-task", "saxpy"},
                                                            {"computing-task-purpose", "Compute"},
                                                            {"task", "phase"},
                                                            {"task-domain", "solver"},
                                                            {"host", "node"},
                                                            {"rank", "3"},
                                                            {"result", "before"}};
  Profile profile = Load({stream});
  profile.manifest.origins = {{.name = "before"}};
  EXPECT_EQ(ValueInEachDimension(profile), expected);
}

TEST(DimensionTable, WhatASampleLacksIsMarkedOrEmpty) {
  Stream stream;
  stream.Cpu({kUnnamed}, 1);
  std::map<std::string_view, std::string> values = ValueInEachDimension(Load({stream}));
  EXPECT_EQ(values["source-file"], "[Unknown]");
  EXPECT_EQ(values["function-start-address"], "0");
  EXPECT_EQ(values["task"], "[Outside any task]");
  EXPECT_EQ(values["source-line"], "");
  EXPECT_EQ(values["rank"], "");
}

TEST(DimensionTable, IdsAndNamesFindTheSameRow) {
  for (const Dimension& dimension : Dimensions()) {
    EXPECT_EQ(&GetDimension(dimension.id), &dimension);
    EXPECT_EQ(&FindDimension(dimension.name), &dimension);
  }
  EXPECT_THROW(FindDimension("colour"), Error);
}

TEST(DimensionTable, OnlyCpusAndTasksNeedEverySample) {
  std::vector<DimensionId> needy;
  for (const Dimension& dimension : Dimensions()) {
    if (dimension.NeedsEverySample()) needy.push_back(dimension.id);
  }
  EXPECT_THAT(needy, ElementsAre(kCpu, kTask, kTaskDomain));
}

TEST(DimensionTable, FunctionsOfOneNameMergeOnlyByNameAlone) {
  Stream stream;
  stream.Cpu({kHelperOfMain}, 1);
  stream.Cpu({kHelperOfSolve}, 2);
  const Profile profile = Load({stream});
  EXPECT_THAT(Rows(profile, {kFunction}), ElementsAre("helper 2", "helper 1"));
  EXPECT_THAT(Rows(profile, {kFunctionOnly}), ElementsAre("helper 3"));
}

TEST(DimensionTable, SamplesAreKeptApartByCpu) {
  Stream stream;
  for (const uint32_t cpu : {4, 7, 4}) {
    stream.Write(SampleRecord{.stack = stream.Stack({kMain}), .cpu = cpu, .weight = 1});
  }
  EXPECT_THAT(Rows(Load({stream}), {kCpu}), ElementsAre("4 2", "7 1"));
}

}  // namespace
}  // namespace xprof
