#pragma once

#include <level_zero/ze_api.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace xprof {

// A device's timer counts ticks in fewer than 64 bits, so it wraps. Only differences mean anything.
struct DeviceClock {
  double ns_per_tick = 1;
  uint32_t kernel_bits = 64;
  uint32_t global_bits = 64;

  // Ask with ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, for a resolution in ticks a second. Older drivers give
  // nanoseconds a tick regardless.
  static DeviceClock Of(const ze_device_properties_t& properties) {
    const auto resolution = static_cast<double>(std::max<uint64_t>(properties.timerResolution, 1));
    return {resolution > 1e5 ? 1e9 / resolution : resolution, properties.kernelTimestampValidBits,
            properties.timestampValidBits};
  }

  static uint64_t Mask(uint32_t bits) {
    return bits == 0 || bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1;
  }
  uint64_t ToNs(uint64_t ticks) const {
    return static_cast<uint64_t>(std::nearbyint(static_cast<double>(ticks) * ns_per_tick));
  }

  uint64_t DurationNs(uint64_t start, uint64_t end) const { return ToNs((end - start) & Mask(kernel_bits)); }
  // From a reading of the global timer to a kernel's timestamp.
  uint64_t DelayNs(uint64_t submitted, uint64_t start) const {
    return ToNs((start - submitted) & Mask(kernel_bits) & Mask(global_bits));
  }
};

}  // namespace xprof
