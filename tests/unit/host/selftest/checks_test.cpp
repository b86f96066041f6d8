// The verdicts of the self-test on described targets and made profiles.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/selftest/device_checks.h"
#include "host/selftest/profile_checks.h"
#include "host/selftest/target_checks.h"
#include "target/inject/abi/trace.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SelfTestStages : public testing::Test, public MadeProfile {
 protected:
  SelfTestStages() {
    target_.ring_bytes = 1 << 20;
    target_.drivers = {{.name = kPerfEventDriverName}, {.name = kPtraceDriverName}};
  }

  // The probe says that it has launched two kernels, of a millisecond together.
  std::vector<std::string> VerdictsOnDevices() {
    const std::string note = kProbeNotePrefix + std::string("opencl\tgpu\tkernel\t2\t1000000\tgpu");
    profile.streams[0].notes = {{Severity::kNote, note}};
    std::vector<std::string> verdicts;
    CheckDevices(profile, TracedApis{.has_opencl = true, .has_level_zero = true},
                 [&](std::string_view stage, const StageResult& result) {
                   verdicts.push_back(std::string(stage) + " " + VerdictName(result.verdict));
                 });
    return verdicts;
  }

  TargetInfo target_;
};

TEST_F(SelfTestStages, PermissionsFailOnlyWhenNoDriverWorks) {
  EXPECT_EQ(CheckPermissions(target_).verdict, Verdict::kOk);
  target_.drivers[0].unusable = {"denied", "ask root"};
  EXPECT_EQ(CheckPermissions(target_).verdict, Verdict::kWarn);
  target_.drivers[1].unusable = {"also denied", "ask root"};
  const StageResult result = CheckPermissions(target_);
  EXPECT_EQ(result.verdict, Verdict::kFail);
  EXPECT_THAT(result.detail, testing::EndsWith("; denied; also denied"));
  EXPECT_EQ(result.remedy, "ask root");
}

TEST_F(SelfTestStages, SmallBuffersMatterOnlyToThePerfDriver) {
  target_.ring_bytes = 4096;
  EXPECT_THAT(CheckPermissions(target_).remedy, HasSubstr("perf_event_mlock_kb"));
  target_.drivers[0].unusable = {"denied", "ask root"};
  EXPECT_EQ(CheckPermissions(target_).remedy, "ask root");
}

TEST_F(SelfTestStages, ARunThatBrokeOffFailsWithItsCause) {
  profile.streams[0].has_end = false;
  profile.streams[0].notes = {{Severity::kNote, "Odd."}, {Severity::kWarning, "The link was lost."}};
  const StageResult result = CheckSamples(profile);
  EXPECT_EQ(result.verdict, Verdict::kFail);
  EXPECT_EQ(result.remedy, "The link was lost.");
}

TEST_F(SelfTestStages, ARunWithoutSamplesFails) {
  const StageResult result = CheckSamples(profile);
  EXPECT_EQ(result.verdict, Verdict::kFail);
  EXPECT_THAT(result.remedy, HasSubstr("No samples were collected"));
}

TEST_F(SelfTestStages, MoreThanATenthOfIncompleteStacksIsAWarning) {
  profile.findings = {{Severity::kWarning, "Other."}, {Severity::kWarning, "Cut.", NoteTopic::kCallers}};
  for (int count = 0; count < 9; ++count) Add("main", kMillisecond);
  Add("main", kMillisecond).end = StackEnd::kBadFrame;
  EXPECT_EQ(CheckStacks(profile).verdict, Verdict::kOk);
  Add("main", kMillisecond).end = StackEnd::kBadFrame;
  EXPECT_EQ(CheckStacks(profile).verdict, Verdict::kWarn);
  EXPECT_EQ(CheckStacks(profile).remedy, "Cut.");
}

TEST_F(SelfTestStages, SymbolsFailWhenNoBinaryWasRead) {
  EXPECT_EQ(CheckSymbols(profile).verdict, Verdict::kFail);
}

TEST_F(SelfTestStages, ADevicePassesWhenTheTracerAgreesWithTheProbe) {
  const uint32_t queue = AddQueue("gpu");
  AddLaunch("kernel", queue, 500 * kMicrosecond);
  AddLaunch("kernel", queue, 509 * kMicrosecond);
  EXPECT_THAT(VerdictsOnDevices(), ElementsAre("opencl ok", "level-zero ok", "gpu-stalls warn"));
}

TEST_F(SelfTestStages, ADeviceFailsWhenALaunchIsMissing) {
  AddLaunch("kernel", AddQueue("gpu"), kMillisecond);
  EXPECT_THAT(VerdictsOnDevices(), ElementsAre("opencl FAIL", "level-zero ok", "gpu-stalls warn"));
}

TEST_F(SelfTestStages, ADeviceFailsWhenItsTimeIsOffByMoreThanOnePercent) {
  const uint32_t queue = AddQueue("gpu");
  AddLaunch("kernel", queue, 500 * kMicrosecond);
  AddLaunch("kernel", queue, 511 * kMicrosecond);
  EXPECT_THAT(VerdictsOnDevices(), ElementsAre("opencl FAIL", "level-zero ok", "gpu-stalls warn"));
}

TEST_F(SelfTestStages, StallSamplingPassesWhenTheKernelsSamplesHaveLines) {
  AddLaunch("kernel", AddQueue("gpu"), kMillisecond);
  const uint32_t labels_of_kernel = profile.samples.back().labels;
  AddMetric(MakeMetric(MetricRole::kGpuActiveSamples, 3));
  Add("kernel", 5).labels = labels_of_kernel;
  EXPECT_EQ(VerdictsOnDevices().back(), "gpu-stalls warn");

  Add("kernel:7", 5).labels = labels_of_kernel;
  EXPECT_EQ(VerdictsOnDevices().back(), "gpu-stalls ok");
}

TEST(OffloadStage, SaysTheBestWayThatWorksAndWhyNoBetterOneDoes) {
  TargetInfo info;
  EXPECT_EQ(CheckOffloadTarget("mic0", info).verdict, Verdict::kOk);

  info.no_system_sampling = {"no privilege", "become root"};
  const StageResult attaching = CheckOffloadTarget("mic0", info);
  EXPECT_EQ(attaching.verdict, Verdict::kWarn);
  EXPECT_EQ(attaching.detail,
            "on mic0, xprof would attach to your processes and miss their first moments: no privilege");
  EXPECT_EQ(attaching.remedy, "become root");

  info.no_user_sampling = {"no tracing", "allow it"};
  const StageResult counting = CheckOffloadTarget("mic0", info);
  EXPECT_EQ(counting.detail, "on mic0, xprof would get only the CPU time of each process: no tracing");
  EXPECT_EQ(counting.remedy, "allow it");
}

}  // namespace
}  // namespace xprof
