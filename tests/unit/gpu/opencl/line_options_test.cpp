#include "gpu/opencl/line_options.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace xprof::tracer {
namespace {

constexpr const char* kPocl = "Portable Computing Language";

TEST(KernelLineOptions, EachRuntimeGetsItsOwn) {
  constexpr auto kOptimized = KernelOptimization::kAsTheAppSays;
  EXPECT_EQ(LineOptionsOfRuntime("Intel(R) OpenCL", "2025.1", kOptimized).options, "-gline-tables-only");
  EXPECT_EQ(LineOptionsOfRuntime(kPocl, "4.0", kOptimized).options, "-g");
  EXPECT_EQ(LineOptionsOfRuntime(kPocl, "10.1", kOptimized).options, "-g");
  EXPECT_EQ(LineOptionsOfRuntime("Another", "1.0", kOptimized).options, "-g");
}

TEST(KernelLineOptions, OldPoclHasLinesOnlyWithoutOptimisation) {
  const LineOptions optimized = LineOptionsOfRuntime(kPocl, "3.1+debian", KernelOptimization::kAsTheAppSays);
  EXPECT_EQ(optimized.options, "");
  EXPECT_THAT(optimized.why_not, testing::StartsWith("PoCL 3.1+debian has source lines only"));
  EXPECT_EQ(LineOptionsOfRuntime(kPocl, "3.1", KernelOptimization::kOff).options, "-g -cl-opt-disable");
}

}  // namespace
}  // namespace xprof::tracer
