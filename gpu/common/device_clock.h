// Turns the ticks of a Level Zero device's timers into nanoseconds.
#pragma once

#include <level_zero/ze_api.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace xprof::tracer {

// A device has a global timer, and stamps the start and end of each kernel with the low bits of that timer.
// Both may have fewer than 64 bits, and then wrap. So only differences mean anything.
class DeviceClock {
 public:
  DeviceClock() = default;

  // Ask for the properties with ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2.
  explicit DeviceClock(const ze_device_properties_t& properties)
      : ns_per_tick_(NsPerTick(properties.timerResolution)),
        kernel_mask_(MaskOf(properties.kernelTimestampValidBits)),
        global_mask_(MaskOf(properties.timestampValidBits)) {}

  // Between two timestamps of a kernel.
  uint64_t DurationNs(uint64_t start_ticks, uint64_t end_ticks) const {
    return ToNs((end_ticks - start_ticks) & kernel_mask_);
  }

  // From a reading of the global timer to a later timestamp of a kernel.
  uint64_t DelayNs(uint64_t global_ticks, uint64_t kernel_ticks) const {
    return ToNs((kernel_ticks - global_ticks) & kernel_mask_ & global_mask_);
  }

 private:
  static constexpr uint64_t kAllBits = ~uint64_t{0};

  // The resolution should be in ticks a second. Older drivers give nanoseconds a tick, whatever they are
  // asked for. Timers tick at several MHz, so the size of the number tells which of the two it is.
  static double NsPerTick(uint64_t timer_resolution) {
    constexpr double kLowestHertz = 1e5;
    constexpr double kNsPerSecond = 1e9;
    const auto resolution = static_cast<double>(std::max<uint64_t>(timer_resolution, 1));
    return resolution > kLowestHertz ? kNsPerSecond / resolution : resolution;
  }

  static uint64_t MaskOf(uint32_t valid_bits) {
    if (valid_bits == 0 || valid_bits >= 64) return kAllBits;
    return (uint64_t{1} << valid_bits) - 1;
  }

  uint64_t ToNs(uint64_t ticks) const {
    return static_cast<uint64_t>(std::nearbyint(static_cast<double>(ticks) * ns_per_tick_));
  }

  double ns_per_tick_ = 1;
  uint64_t kernel_mask_ = kAllBits;
  uint64_t global_mask_ = kAllBits;
};

}  // namespace xprof::tracer
