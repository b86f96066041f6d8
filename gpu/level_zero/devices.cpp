#include "gpu/level_zero/devices.h"

#include <cstring>
#include <string>
#include <vector>

#include "gpu/common/device_identity.h"
#include "gpu/common/level_zero_info.h"

namespace xprof::tracer {
namespace {

std::string NameIn(const ze_device_properties_t& properties) {
  return {properties.name, strnlen(properties.name, sizeof properties.name)};
}

// Empty if the loader or the driver lacks the extension.
std::string BusAddressOf(const LevelZeroCalls& ze, ze_device_handle_t device) {
  if (ze.zeDevicePciGetPropertiesExt == nullptr) return {};
  ze_pci_ext_properties_t pci{ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
  if (ze.zeDevicePciGetPropertiesExt(device, &pci) != ZE_RESULT_SUCCESS) return {};
  return PciAddressText(pci.address.domain, pci.address.bus, pci.address.device, pci.address.function);
}

// Listing the drivers can start some that the app does not use, so this is only the last resort.
void IdentifyByPlace(const LevelZeroCalls& ze, ze_device_handle_t device, DeviceDescription& description) {
  const std::vector<ze_driver_handle_t> drivers = ListDrivers(ze);
  for (uint32_t driver_index = 0; driver_index < drivers.size(); ++driver_index) {
    uint32_t equal_devices = 0;
    for (ze_device_handle_t other : ListDevices(ze, drivers[driver_index])) {
      if (other == device) {
        description.identity.platform = driver_index;
        description.identity.index = equal_devices;
        return;
      }
      if (NameIn(PropertiesOf(ze, other)) == description.name) ++equal_devices;
    }
  }
}

}  // namespace

DeviceDescription DescribeLevelZeroDevice(const LevelZeroCalls& ze, ze_device_handle_t device) {
  const ze_device_properties_t properties = PropertiesOf(ze, device);

  DeviceDescription description;
  description.name = NameIn(properties);
  description.identity.uuid = UuidText(properties.uuid.id, sizeof properties.uuid.id);
  description.identity.bus_address = BusAddressOf(ze, device);

  const bool is_tile = (properties.flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE) != 0;
  if (is_tile) description.identity.tile = properties.subdeviceId;

  if (!NamesHardware(description.identity)) IdentifyByPlace(ze, device, description);
  return description;
}

bool RunsKernels(const LevelZeroCalls& ze, ze_device_handle_t device, uint32_t group) {
  uint32_t count = group + 1;
  std::vector<ze_command_queue_group_properties_t> groups(count,
                                                          {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES});
  const ze_result_t status = ze.zeDeviceGetCommandQueueGroupProperties(device, &count, groups.data());
  if (status != ZE_RESULT_SUCCESS || group >= count) return false;
  return (groups[group].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0;
}

}  // namespace xprof::tracer
