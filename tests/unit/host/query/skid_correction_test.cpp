#include "host/query/skid_correction.h"

#include <gtest/gtest.h>

#include "host/load/bind_symbols.h"
#include "host/model/profile_builder.h"
#include "tests/unit/host/code/made_code.h"

namespace xprof {
namespace {

// A divide on line 3 of an inlined function, and one sample after it, on line 11 of its caller.
class SkidCorrectionTest : public testing::Test {
 protected:
  SkidCorrectionTest() {
    symbols_.files = {{}, {.path = "app.c"}};
    symbols_.functions = {{.name = "outer"}, {.name = "inlined"}};
    symbols_.locations = {{.offset = 0x100, .address = 0x100, .sites = {{0, 1, 10}, {1, 1, 3}}},
                          {.offset = 0x103, .address = 0x103, .sites = {{0, 1, 11}}, .held_up_by = 0x100}};
    symbols_.code[0].lines = {{0, 1, 3}, {3, 1, 11}};
  }

  std::string ChargedPlace(SkidCorrection correction = SkidCorrection::kOfInstructions) const {
    Profile profile;
    ProfileBuilder builder(profile);
    const uint32_t image = builder.AddImage({.record = {.path = "/app", .identity = "build"}});
    profile.samples.push_back(
        {.weight = 1, .stack = builder.AddStack(kRootStack, builder.AddFrame(image, 0x103))});
    profile.metrics.push_back({metric_});
    profile.streams.push_back({.description = machine_});
    profile.threads.emplace_back();
    profile.symbols["build"] = symbols_;
    BindSymbols(profile);

    CorrectSkid(profile, correction);
    const Site& site = profile.InnermostSite(profile.samples.front());
    return profile.functions[site.function].symbol->name + ":" + std::to_string(site.line);
  }

  ImageSymbols symbols_ = MadeCode("48f7f6 31c0 c3").symbols;
  MetricRecord metric_ = MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric, /*period=*/1);
  StreamRecord machine_{.architecture = "x86_64"};
};

TEST_F(SkidCorrectionTest, MovesASampleIntoWhatWasInlined) {
  EXPECT_EQ(ChargedPlace(), "inlined:3");
  EXPECT_EQ(ChargedPlace(SkidCorrection::kOfFunctions), "inlined:3");
  EXPECT_EQ(ChargedPlace(SkidCorrection::kOff), "outer:11");
}

TEST_F(SkidCorrectionTest, OfAnOlderResultChangesOnlyTheLineAndOnlyWhereLinesAreShown) {
  symbols_.locations.back().held_up_by = 0;
  EXPECT_EQ(ChargedPlace(), "outer:3");
  EXPECT_EQ(ChargedPlace(SkidCorrection::kOfFunctions), "outer:11");
}

TEST_F(SkidCorrectionTest, NeverLeavesTheRealFunction) {
  symbols_.locations.front().sites = {{1, 1, 3}};
  EXPECT_EQ(ChargedPlace(), "outer:11");
}

TEST_F(SkidCorrectionTest, IgnoresAHolderThatADamagedResultLacks) {
  symbols_.locations.back().held_up_by = 0x50;
  EXPECT_EQ(ChargedPlace(), "outer:11");
}

TEST_F(SkidCorrectionTest, LeavesExactEventsAlone) {
  metric_ = MakeEventMetric("cycles:pp", /*id=*/1, /*period=*/1);
  EXPECT_EQ(ChargedPlace(), "outer:11");
  metric_.is_imprecise = true;
  EXPECT_EQ(ChargedPlace(), "inlined:3");
}

TEST_F(SkidCorrectionTest, LeavesEmulatorsAndUnmeasuredCpusAlone) {
  for (const StreamRecord& machine :
       {StreamRecord{.architecture = "x86_64", .is_emulated = true},
        StreamRecord{.architecture = "x86_64", .cpu_name = "QEMU Virtual CPU"},
        StreamRecord{.architecture = "k1om"}, StreamRecord{.architecture = "aarch64"}}) {
    machine_ = machine;
    EXPECT_EQ(ChargedPlace(), "outer:11") << machine.architecture;
  }
}

}  // namespace
}  // namespace xprof
