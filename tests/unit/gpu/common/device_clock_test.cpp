#include "gpu/common/device_clock.h"

#include <gtest/gtest.h>

namespace xprof::tracer {
namespace {

DeviceClock ClockWith(uint64_t resolution, uint32_t kernel_bits, uint32_t global_bits) {
  ze_device_properties_t properties{};
  properties.timerResolution = resolution;
  properties.kernelTimestampValidBits = kernel_bits;
  properties.timestampValidBits = global_bits;
  return DeviceClock(properties);
}

TEST(LevelZeroClock, ALargeResolutionIsInTicksASecond) {
  EXPECT_EQ(ClockWith(19200000, 64, 64).DurationNs(0, 19200), 1000000u);
}

TEST(LevelZeroClock, ASmallResolutionIsInNanosecondsATick) {
  EXPECT_EQ(ClockWith(83, 64, 64).DurationNs(10, 20), 830u);
}

TEST(LevelZeroClock, AKernelMayRunAcrossTheWrap) {
  EXPECT_EQ(ClockWith(1, 32, 36).DurationNs(0xfffffff0, 0x10), 0x20u);
}

TEST(LevelZeroClock, ADelayUsesOnlyTheBitsThatBothTimersHave) {
  EXPECT_EQ(ClockWith(1, 32, 36).DelayNs(0x5'0000'0100, 0x180), 0x80u);
  EXPECT_EQ(ClockWith(1, 64, 36).DelayNs(0x100, 0x70'0000'0180), 0x80u);
}

TEST(LevelZeroClock, ADriverThatTellsNothingCountsWholeNanoseconds) {
  EXPECT_EQ(ClockWith(0, 0, 0).DurationNs(0, uint64_t{1} << 40), uint64_t{1} << 40);
}

}  // namespace
}  // namespace xprof::tracer
