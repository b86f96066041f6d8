#include "host/pmu/catalogue.h"

#include <gmock/gmock.h>
#include <linux/perf_event.h>

#include "host/base/error.h"
#include "host/pmu/event_syntax.h"
#include "tests/unit/host/pmu/described_targets.h"

namespace xprof {
namespace {

EventSpec SpecOn(const TargetInfo& target, const std::string& text) {
  return Catalogue(target).Find(text).spec;
}

TEST(EventList, SplitsOnlyAtCommasOutsideTerms) {
  EXPECT_THAT(SplitEventList("cycles, cpu/event=1, umask=2/:u,,branches"),
              testing::ElementsAre("cycles", "cpu/event=1,umask=2/:u", "branches"));
}

TEST(EventNames, AGenericCacheEventHasTheKernelsEncoding) {
  const EventCode code = SpecOn(Zen3Target(), "llc-load-misses").codes.at(0);
  EXPECT_EQ(code.type, PERF_TYPE_HW_CACHE);
  EXPECT_EQ(code.config, 0x10002U);
  EXPECT_EQ(SpecOn(Zen3Target(), "L1-dcache-stores").codes.at(0).config, 0x100U);
}

TEST(EventNames, MissesAreSampledMoreOftenThanCommonEvents) {
  EXPECT_EQ(SpecOn(SkylakeTarget(), "MEM_LOAD_RETIRED.L3_MISS").metric.period, 100003U);
  EXPECT_EQ(SpecOn(SkylakeTarget(), "UOPS_ISSUED.ANY").metric.period, 2000003U);
}

TEST(EventNames, ContextSwitchesHappenOnlyInTheKernel) {
  EXPECT_FALSE(SpecOn(Zen3Target(), "context-switches").user);
  EXPECT_TRUE(SpecOn(Zen3Target(), "page-faults").user);
}

TEST(EventNames, TheCpusOwnEventWinsOverAGenericOneInAnotherLetterCase) {
  EXPECT_EQ(SpecOn(KnightsCornerTarget(), "BRANCHES").codes.at(0).type, PERF_TYPE_RAW);
  EXPECT_EQ(SpecOn(KnightsCornerTarget(), "branches").codes.at(0).type, PERF_TYPE_HARDWARE);
}

TEST(EventNames, IntelsFixedCountersUseTheGenericCodesWithoutANote) {
  const Event event = Catalogue(SkylakeTarget()).Find("INST_RETIRED.ANY");
  EXPECT_EQ(event.spec.codes.at(0).type, PERF_TYPE_HARDWARE);
  EXPECT_EQ(event.spec.codes.at(0).config, PERF_COUNT_HW_INSTRUCTIONS);
  EXPECT_EQ(event.note, "");
}

TEST(EventNames, TermsFillTheBitsThatSysfsNames) {
  TargetInfo target = ArmTarget(4);
  target.core_pmus[0].formats[0].content = "config:0-7,32-35";
  const EventCode code = SpecOn(target, "armv8_pmuv3/event=0x1a0,long/").codes.at(0);
  EXPECT_EQ(code.type, 8U);
  EXPECT_EQ(code.config, 0x1000000a0U);
  EXPECT_EQ(code.config1, 1U);
}

TEST(EventNames, BadTermsGiveNoCode) {
  for (const char* terms : {"event=0x10000", "event=1x", "nothing=1"}) {
    EXPECT_TRUE(SpecOn(ArmTarget(4), std::string("armv8_pmuv3/") + terms + "/").codes.empty()) << terms;
  }
}

TEST(EventModifiers, ThePeriodIsNoPartOfTheName) {
  const Event event = Catalogue(Zen3Target()).Find("cycles:sa=50:u");
  EXPECT_EQ(event.spec.metric.name, "cycles:u");
  EXPECT_EQ(event.spec.metric.period, 50U);
  EXPECT_TRUE(event.has_own_period);
}

TEST(EventModifiers, ChooseUserOrKernelMode) {
  EXPECT_FALSE(SpecOn(Zen3Target(), "cycles:u").kernel);
  EXPECT_FALSE(SpecOn(Zen3Target(), "cycles:k").user);
  EXPECT_FALSE(SpecOn(Zen3Target(), "cycles:os=no").kernel);
  EXPECT_FALSE(SpecOn(Zen3Target(), "cycles:usr=no").user);
  EXPECT_THROW(SpecOn(Zen3Target(), "cycles:u:k"), Error);
}

TEST(EventModifiers, GiveThePrecisionAsPerfDoes) {
  const std::pair<const char*, int> cases[] = {
      {"p", 1}, {"pp", 2}, {"ppp", 3}, {"pdir", 2}, {"precise=no", 0}};
  for (const auto& [modifier, precision] : cases) {
    EXPECT_EQ(SpecOn(SkylakeTarget(), std::string("cycles:") + modifier).precise, precision) << modifier;
  }
}

TEST(EventModifiers, ACounterMaskTurnsGenericCyclesIntoTheVendorsCode) {
  EXPECT_EQ(SpecOn(SkylakeTarget(), "cycles:cmask=2").codes.at(0).config, 0x200003cU);
  EXPECT_EQ(SpecOn(Zen3Target(), "cycles:cmask=2").codes.at(0).config, 0x2000076U);
  EXPECT_EQ(SpecOn(SkylakeTarget(), "instructions:any").codes.at(0).config, 0x2000c0U);
}

TEST(EventModifiers, OnesThatDoNotFitAreRefused) {
  EXPECT_THROW(SpecOn(SkylakeTarget(), "cycles:cmask=256"), Error);
  EXPECT_THROW(SpecOn(SkylakeTarget(), "page-faults:inv"), Error);
  EXPECT_THROW(SpecOn(ArmTarget(4), "op_spec:inv"), Error);
  EXPECT_THROW(SpecOn(SkylakeTarget(), "cycles:zz"), Error);
}

TEST(CpuIdentity, ComesFromTheTargetsCpuinfo) {
  EXPECT_EQ(IdentifyCpu(SkylakeTarget()).pfm_table, "skx");
  EXPECT_EQ(IdentifyCpu(X86Target("GenuineIntel", 6, 0x6a)).slots, 5U);
  EXPECT_EQ(IdentifyCpu(X86Target("GenuineIntel", 6, 0xff)).family, kOtherIntel);
  EXPECT_EQ(IdentifyCpu(KnightsCornerTarget()).family, kKnightsCorner);
  EXPECT_EQ(IdentifyCpu(X86Target("AuthenticAMD", 0x17, 0x01)).pfm_table, "amd64_fam17h_zen1");
  EXPECT_EQ(IdentifyCpu(X86Target("AuthenticAMD", 0x19, 0x21)).family, kZen);
  EXPECT_EQ(IdentifyCpu(X86Target("AuthenticAMD", 0x19, 0x61)).family, kZen4);
  EXPECT_EQ(IdentifyCpu(ArmTarget(5)).slots, 5U);
  EXPECT_EQ(IdentifyCpu(TargetInfo()).family, kOtherCpu);
}

}  // namespace
}  // namespace xprof
