// Finds out which device a Level Zero handle stands for.
#pragma once

#include "gpu/common/level_zero_calls.h"
#include "target/inject/abi/requests.h"

namespace xprof::tracer {

// The identity is the device's UUID, PCI address and tile. If the driver gives neither of the first two, it
// is the device's place among the drivers and their devices.
DeviceDescription DescribeLevelZeroDevice(const LevelZeroCalls& ze, ze_device_handle_t device);

// Whether the device's queue group of this number can run kernels. That of a copy engine cannot.
bool RunsKernels(const LevelZeroCalls& ze, ze_device_handle_t device, uint32_t group);

}  // namespace xprof::tracer
