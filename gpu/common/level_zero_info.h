// Lists Level Zero's drivers and devices.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/common/level_zero_calls.h"

namespace xprof::tracer {

// `list` is a call such as zeDriverGet, which takes some keys, a count and an array. Empty if it fails.
template <typename Handle, typename List, typename... Keys>
std::vector<Handle> ListHandles(List list, Keys... keys) {
  uint32_t count = 0;
  if (list(keys..., &count, nullptr) != ZE_RESULT_SUCCESS || count == 0) return {};

  std::vector<Handle> handles(count);
  if (list(keys..., &count, handles.data()) != ZE_RESULT_SUCCESS) return {};
  handles.resize(count);
  return handles;
}

inline std::vector<ze_driver_handle_t> ListDrivers(const LevelZeroCalls& ze) {
  return ListHandles<ze_driver_handle_t>(ze.zeDriverGet);
}

inline std::vector<ze_device_handle_t> ListDevices(const LevelZeroCalls& ze, ze_driver_handle_t driver) {
  return ListHandles<ze_device_handle_t>(ze.zeDeviceGet, driver);
}

// In the form that DeviceClock needs. All zeros if the call fails.
inline ze_device_properties_t PropertiesOf(const LevelZeroCalls& ze, ze_device_handle_t device) {
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
  ze.zeDeviceGetProperties(device, &properties);
  return properties;
}

}  // namespace xprof::tracer
