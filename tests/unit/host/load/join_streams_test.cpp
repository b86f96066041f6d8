#include "host/load/join_streams.h"

#include <gmock/gmock.h>

#include "tests/unit/hand_made_stream.h"

namespace xprof {
namespace {

using namespace made;
using testing::ElementsAre;

// The names of equal devices, each in a stream of its own on the given host.
std::vector<std::string> NamesOfDevices(const std::vector<std::pair<std::string, DeviceIdentity>>& devices) {
  std::vector<Stream> streams;
  for (const auto& [host, identity] : devices) {
    streams.emplace_back(made::Run{.host = host});
    streams.back().Queue(identity);
  }
  std::vector<std::string> names;
  for (const DeviceInfo& device : Load(streams).devices) names.push_back(device.name);
  return names;
}

TEST(JoinedStreams, StartOnTheResultsClockByTheWallClock) {
  const Profile profile =
      Load({Stream({.start_ns = 7, .unix_ns = 530}), Stream({.start_ns = 9000, .unix_ns = 500}),
            Stream({.run = 1, .unix_ns = 800}), Stream({.unix_ns = 0})});
  std::vector<uint64_t> delays_ns;
  delays_ns.reserve(profile.streams.size());
  for (const StreamInfo& stream : profile.streams) delays_ns.push_back(stream.delay_ns);
  EXPECT_THAT(delays_ns, ElementsAre(30, 0, 0, 0));
}

TEST(JoinedStreams, ADeviceThatTwoRanksShareKeepsItsPlainName) {
  EXPECT_THAT(NamesOfDevices({{"a", {.uuid = "u"}}, {"a", {.uuid = "u"}}}), ElementsAre("GPU"));
}

TEST(JoinedStreams, EqualDevicesAreNamedByWhatTellsThemApart) {
  EXPECT_THAT(NamesOfDevices({{"a", {.uuid = "u"}}, {"b", {.uuid = "v"}}}),
              ElementsAre("GPU (a)", "GPU (b)"));
  EXPECT_THAT(NamesOfDevices({{"a", {.uuid = "u"}}, {"a", {.uuid = "v"}}}),
              ElementsAre("GPU (u)", "GPU (v)"));
  EXPECT_THAT(NamesOfDevices({{"a", {.uuid = "u"}}, {"a", {.uuid = "v", .tile = 1}}}),
              ElementsAre("GPU", "GPU (tile 1)"));
  EXPECT_THAT(NamesOfDevices({{"a", {}}, {"a", {.index = 1}}}), ElementsAre("GPU (#0)", "GPU (#1)"));
  EXPECT_THAT(NamesOfDevices({{"a", {}}, {"a", {.platform = 1}}}),
              ElementsAre("GPU (platform 0)", "GPU (platform 1)"));
  EXPECT_THAT(NamesOfDevices({{"a", {.uuid = "u", .bus_address = "3a"}},
                              {"a", {.uuid = "v", .bus_address = "9b"}},
                              {"b", {.uuid = "w", .bus_address = "3a"}}}),
              ElementsAre("GPU (a, 3a)", "GPU (a, 9b)", "GPU (b)"));
}

TEST(JoinedStreams, TargetsWithTheSameFormulasNeedNoSets) {
  std::vector<Stream> streams = {Stream({.host = "a"}), Stream({.host = "b"}),
                                 Stream({.host = "b", .run = 1})};
  for (Stream& stream : streams) stream.Event("cycles");
  streams[0].Write(FormulaRecord{.name = "Twice", .postfix = {"cycles", "2", "*"}});
  streams[1].Write(FormulaRecord{.name = "Twice", .postfix = {"cycles", "2", "*"}});
  streams.emplace_back(made::Run{.host = "measured nothing"});

  const Profile profile = Load(streams);
  EXPECT_EQ(profile.formulas.size(), 1U);
  EXPECT_TRUE(profile.formula_sets.empty());
  EXPECT_EQ(profile.metrics.size(), 1U);
}

TEST(BoundSymbols, OneBuildUnderTwoPathsHasOneSetOfFunctions) {
  Stream here;
  here.Cpu({kMain}, 1);
  Stream there({.app_path = "/tmp/upload/app"});
  there.Cpu({kMain}, 1);
  const Profile profile = Load({here, there});
  EXPECT_EQ(profile.InnermostSite(profile.samples.at(0)).function,
            profile.InnermostSite(profile.samples.at(1)).function);
}

TEST(BoundSymbols, CodeWithoutASymbolIsNamedAfterItsImage) {
  Stream stream;
  stream.Write(
      ImageRecord{.id = 8, .kind = ImageKind::kNamed, .path = kDeviceModuleName, .function = "saxpy"});
  stream.Cpu({kMain, kUnnamed, {.image = 8, .offset = 0}}, 1);
  const Profile profile = Load({stream});
  EXPECT_EQ(StackText(profile, profile.samples.at(0)), "main;[app];saxpy");
}

TEST(BoundSymbols, FoldedCodeTakesOneNameOnlyWhereItsCallerTells) {
  Stream stream;
  stream.Cpu({kMain, kFolded}, 1);
  stream.Cpu({kSolve, kFolded}, 1);
  SymbolsByIdentity symbols = MadeSymbols();
  symbols["app"].locations[0].calls = {{.folded = 5, .meant = 6}};

  const Profile profile = Load({stream}, Detail::kEverySample, symbols);
  EXPECT_EQ(StackText(profile, profile.samples.at(0)), "main;right");
  EXPECT_EQ(StackText(profile, profile.samples.at(1)), "solve;left [or right]");
}

TEST(JoinedStreams, TargetsBeyondTheLimitOfFormulaSetsShareOneWithoutFormulas) {
  std::vector<Stream> streams;
  for (int64_t rank = 0; rank < 100; ++rank) {
    Stream& stream = streams.emplace_back(made::Run{.rank = rank});
    stream.Event("cycles");
    stream.Write(FormulaRecord{.name = "Rank", .postfix = {std::to_string(rank)}});
  }
  const Profile profile = Load(streams);
  EXPECT_EQ(profile.formula_sets.size(), 65U);
  EXPECT_EQ(profile.formula_sets.at(profile.streams.back().formula_set).Find("Rank"), nullptr);
}

}  // namespace
}  // namespace xprof
