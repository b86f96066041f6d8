#include "gpu/opencl/trial.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace xprof::tracer {
namespace {

TEST(TrialOfKernelBuild, OnlyAPositiveSettingReplacesTheLimit) {
  EXPECT_EQ(TrialLimitSeconds("300"), 300u);
  EXPECT_EQ(TrialLimitSeconds("99999999999999"), uint32_t{INT32_MAX});
  for (const char* setting : {"", "0", "-3", "soon"}) EXPECT_EQ(TrialLimitSeconds(setting), 15u);
  EXPECT_EQ(TrialLimitSeconds(nullptr), 15u);
}

TEST(TrialOfKernelBuild, OnlyAFaultOfTheCompilerRulesOutLines) {
  using testing::HasSubstr;
  EXPECT_FALSE(WarningOfTrial(TrialOutcome::kBuilds, 7));
  EXPECT_FALSE(WarningOfTrial(TrialOutcome::kNotTried, 7));
  EXPECT_THAT(WarningOfTrial(TrialOutcome::kFails, 7).value_or(""), HasSubstr("compiler fails"));
  EXPECT_THAT(WarningOfTrial(TrialOutcome::kCrashes, 7).value_or(""), HasSubstr("compiler crashes"));
  EXPECT_THAT(WarningOfTrial(TrialOutcome::kHangs, 7).value_or(""), HasSubstr("ended after 7 s"));
}

}  // namespace
}  // namespace xprof::tracer
