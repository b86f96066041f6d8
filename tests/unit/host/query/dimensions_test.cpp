#include "host/query/dimensions.h"

#include <gmock/gmock.h>

#include "host/base/error.h"
#include "host/query/loop_frames.h"
#include "tests/unit/host/query/rows.h"

namespace xprof {
namespace {

using namespace made;
using enum DimensionId;
using testing::ElementsAre;

std::map<std::string_view, std::string> ValueInEachDimension(Profile profile) {
  AddLoops(profile, LoopMode::kFunctionOnly, Query());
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
                                                            {"loop", "unavailable"},
                                                            {"process", "app"},
                                                            {"process-id", "50"},
                                                            {"thread", "worker (TID: 51)"},
                                                            {"thread-id", "51"},
                                                            {"cpuid", "6"},
                                                            {"core", "2"},
                                                            {"package", "1"},
                                                            {"computing-task", "saxpy"},
                                                            {"computing-task-purpose", "Compute"},
                                                            {"task", "phase"},
                                                            {"task-domain", "solver"},
                                                            {"host", "node"},
                                                            {"rank", "3"},
                                                            {"result", "before"}};
  Profile profile = Load({stream});
  profile.manifest.origins = {{.name = "before"}};
  profile.streams[0].description.topology = {{.cpu = 6, .core = 2, .package = 1}};
  EXPECT_EQ(ValueInEachDimension(std::move(profile)), expected);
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
  EXPECT_EQ(values["core"], "unavailable");
  EXPECT_EQ(values["package"], "unavailable");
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
  EXPECT_THAT(needy, ElementsAre(kCpu, kCore, kPackage, kTask, kTaskDomain));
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

// The sample on CPU N weighs 2 to the power of N.
Stream StreamOnFourCpus(const std::string& host, std::vector<CpuPlace> topology) {
  Stream stream({.host = host});
  stream.Write(StreamRecord{.host = host, .driver = kPerfEventDriverName, .topology = std::move(topology)});
  for (uint32_t cpu = 0; cpu < 4; ++cpu) {
    stream.Write(SampleRecord{.stack = stream.Stack({kMain}), .cpu = cpu, .weight = uint64_t{1} << cpu});
  }
  return stream;
}

TEST(DimensionTable, SiblingsAddUpInTheirCoreAndCoresInTheirPackage) {
  const Profile profile = Load({StreamOnFourCpus("node", {{0, 0, 0}, {1, 1, 0}, {2, 0, 0}, {3, 2, 1}})});
  EXPECT_THAT(Rows(profile, {kCore}), ElementsAre("2 8", "0 5", "1 2"));
  EXPECT_THAT(Rows(profile, {kPackage}), ElementsAre("1 8", "0 7"));
}

TEST(DimensionTable, EachHostHasCoresOfItsOwn) {
  const Profile profile = Load({StreamOnFourCpus("a", {{0, 0, 0}, {1, 0, 0}, {2, 1, 0}, {3, 1, 0}}),
                                StreamOnFourCpus("b", {{0, 0, 0}, {1, 1, 0}, {2, 0, 0}})});
  EXPECT_THAT(Rows(profile, {kCore}),
              ElementsAre("1 on a 12", "unavailable 8", "0 on b 5", "0 on a 3", "1 on b 2"));
  EXPECT_THAT(Rows(profile, {kPackage}), ElementsAre("0 on a 15", "unavailable 8", "0 on b 7"));
}

}  // namespace
}  // namespace xprof
