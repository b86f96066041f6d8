#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>

#include "drivers/perf_event/pmus.h"
#include "host/base/files.h"
#include "host/pmu/catalogue.h"
#include "host/pmu/event_plan.h"
#include "host/pmu/formulas.h"
#include "tests/unit/host/pmu/described_targets.h"

namespace xprof {
namespace {

void ExpectCodes(const TargetInfo& target, const std::map<std::string, uint64_t>& published) {
  const Catalogue catalogue(target);
  for (const auto& [name, config] : published) {
    const std::vector<EventCode> codes = catalogue.Find(name).spec.codes;
    ASSERT_EQ(codes.size(), 1U) << name;
    EXPECT_EQ(codes[0].type, perf::kTypeRaw) << name;
    EXPECT_EQ(codes[0].config, config) << name;
  }
}

TEST(Encodings, KnightsCorner) {
  ExpectCodes(X86Target("GenuineIntel", 11, 1), {{"CPU_CLK_UNHALTED", 0x2a},
                                                 {"instructions_executed", 0x16},
                                                 {"VPU_ELEMENTS_ACTIVE:sa=5", 0x2018},
                                                 {"L2_DATA_READ_MISS_CACHE_FILL", 0x10f1},
                                                 {"HWP_L2MISS", 0x10c4},
                                                 {"SNP_HITM_L2", 0x10e7}});
}

TEST(Encodings, KnightsLanding) {
  ExpectCodes(X86Target("GenuineIntel", 6, 0x57), {{"MEM_UOPS_RETIRED.L1_MISS_LOADS", 0x104}});
}

TEST(Encodings, Skylake) {
  ExpectCodes(X86Target("GenuineIntel", 6, 0x55), {{"CPU_CLK_UNHALTED.THREAD_P", 0x3c},
                                                   {"mem_load_retired.l3_miss", 0x20d1},
                                                   {"MEM_LOAD_RETIRED:L1_MISS:u", 0x8d1},
                                                   {"UOPS_ISSUED.ANY:cmask=1:e=yes:inv", 0x184010e},
                                                   {"r1a2b", 0x1a2b}});
}

TEST(Encodings, Zen) {
  ExpectCodes(X86Target("AuthenticAMD", 0x17, 0x31),
              {{"CYCLES_NOT_IN_HALT", 0x76}, {"RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", 0xc3}});
  ExpectCodes(X86Target("AuthenticAMD", 0x19, 0x11), {{"DISPATCH_STALLS_1.BE_STALLS", 0x100001ea0}});
}

TEST(Catalogue, MapsOnlyTheCyclesAndInstructionsOfOtherCpus) {
  const Catalogue zen(X86Target("AuthenticAMD", 0x19, 1));
  const Event cycles = zen.Find("CPU_CLK_UNHALTED.THREAD_P");
  EXPECT_EQ(cycles.spec.codes.at(0).type, perf::kTypeHardware);
  EXPECT_FALSE(cycles.note.empty());
  EXPECT_TRUE(zen.Find("VPU_ELEMENTS_ACTIVE").spec.codes.empty());
  EXPECT_GT(zen.KnownEvents().size(), 100U);
}

TEST(Catalogue, SamplesEveryCoreTypeOfAHybridCpu) {
  const TemporaryDirectory sysfs({"/tmp"});
  for (const auto& [name, text] :
       std::map<std::string, std::string>{{"cpu_core/type", "4"},
                                          {"cpu_core/cpus", "0-7"},
                                          {"cpu_core/format/event", "config:0-7"},
                                          {"cpu_core/format/umask", "config:8-15"},
                                          {"cpu_core/events/mem-loads", "event=0xcd,umask=0x1"},
                                          {"cpu_atom/type", "10"},
                                          {"cpu_atom/cpus", "8-15"},
                                          {"cpu_atom/format/event", "config:0-7"},
                                          {"cpu_atom/format/umask", "config:8-15"},
                                          {"cpu_atom/events/mem-loads", "event=0xd0,umask=0x5"},
                                          {"uncore_imc/type", "20"},
                                          {"uncore_imc/cpumask", "0"}}) {
    fs::create_directories((sysfs.path() / name).parent_path());
    std::ofstream(sysfs.path() / name) << text << "\n";
  }
  TargetInfo target = X86Target("GenuineIntel", 6, 0x97);
  target.core_pmus = ReadCorePmus(sysfs.path());
  const Catalogue catalogue(target);
  const EventSpec instructions = catalogue.Find("INST_RETIRED.ANY_P").spec;
  EXPECT_EQ(CodeFor(instructions, 0)->config, 0x400000001U);
  EXPECT_EQ(CodeFor(instructions, 15)->config, 0xa00000001U);
  const EventSpec loads = catalogue.Find("mem-loads").spec;
  EXPECT_EQ(CodeFor(loads, 7)->config, 0x1cdU);
  EXPECT_EQ(CodeFor(loads, 8)->config, 0x5d0U);
  EXPECT_EQ(CodeFor(loads, 8)->type, 10U);
  const Event partial = catalogue.Find("cpu_atom/event=0x2e,umask=0x41/");
  EXPECT_EQ(CodeFor(partial.spec, 0), nullptr);
  EXPECT_FALSE(partial.note.empty());
}

TEST(EventPlan, KeepsTheEventsOfARatioInOneGroup) {
  const EventPlan plan =
      PlanEventsFor({.topics = kCpi | kTlb | kVectors}, KnightsCornerTarget(), KernelWithCounters(2));
  ASSERT_EQ(plan.formulas.size(), 7U);
  for (const FormulaRecord& ratio : plan.formulas) {
    const auto holds_both = [&](const EventGroup& group) {
      return std::ranges::count_if(group.events, [&](const EventSpec& event) {
               return std::ranges::count(ratio.postfix, event.metric.name) > 0;
             }) == 2;
    };
    EXPECT_TRUE(std::ranges::any_of(plan.runs.at(0), holds_both)) << ratio.name;
  }
}

}  // namespace
}  // namespace xprof
