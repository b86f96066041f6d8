#include "gpu/opencl/devices.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "gpu/common/device_identity.h"
#include "gpu/common/opencl_info.h"

namespace xprof::tracer {
namespace {

std::string UuidOf(const cl_icd_dispatch& api, cl_device_id device) {
  if (!HasExtension(api, device, "cl_khr_device_uuid")) return {};
  const auto uuid =
      QueryValue<std::array<uint8_t, CL_UUID_SIZE_KHR>>(api.clGetDeviceInfo, device, CL_DEVICE_UUID_KHR);
  return UuidText(uuid.data(), uuid.size());
}

std::string PciAddressOf(const cl_icd_dispatch& api, cl_device_id device) {
  if (!HasExtension(api, device, "cl_khr_pci_bus_info")) return {};
  cl_device_pci_bus_info_khr pci{};
  if (api.clGetDeviceInfo(device, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof pci, &pci, nullptr) != CL_SUCCESS)
    return {};
  return PciAddressText(pci.pci_domain, pci.pci_bus, pci.pci_device, pci.pci_function);
}

// All that the device says of itself.
DeviceDescription AskDevice(const cl_icd_dispatch& api, cl_device_id device) {
  DeviceDescription description;
  description.name = QueryText(api.clGetDeviceInfo, device, CL_DEVICE_NAME);
  description.identity.uuid = UuidOf(api, device);
  description.identity.bus_address = PciAddressOf(api, device);
  return description;
}

bool LookAlike(const DeviceDescription& one, const DeviceDescription& other) {
  return one.name == other.name && one.identity.uuid == other.identity.uuid &&
         one.identity.bus_address == other.identity.bus_address;
}

// The device itself or its ancestor, whichever the platform lists. Null if there is none.
cl_device_id RootDeviceOf(const cl_icd_dispatch& api, cl_device_id device,
                          const std::vector<cl_device_id>& roots) {
  // Far more than any runtime allows. It keeps a wrong answer harmless.
  constexpr int kMaxPartitionDepth = 8;

  for (int depth = 0; depth < kMaxPartitionDepth && device != nullptr; ++depth) {
    if (std::find(roots.begin(), roots.end(), device) != roots.end()) return device;
    device = QueryValue<cl_device_id>(api.clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE);
  }
  return nullptr;
}

// A UUID does not make this needless: a CPU runtime may give all its devices the same one. Other platforms
// are left alone, since listing their devices would start runtimes that the app does not use.
uint32_t CountLookAlikesBefore(const cl_icd_dispatch& api, cl_device_id device, cl_platform_id platform) {
  const std::vector<cl_device_id> roots = ListDevices(api, platform);
  cl_device_id root = RootDeviceOf(api, device, roots);
  if (root == nullptr) return 0;

  const DeviceDescription description = AskDevice(api, root);
  uint32_t count = 0;
  for (cl_device_id other : roots) {
    if (other == root) break;
    if (LookAlike(AskDevice(api, other), description)) ++count;
  }
  return count;
}

uint32_t IndexOfPlatform(const cl_icd_dispatch& api, cl_platform_id platform) {
  const std::vector<cl_platform_id> platforms = ListPlatforms(api);
  const auto found = std::find(platforms.begin(), platforms.end(), platform);
  return found != platforms.end() ? static_cast<uint32_t>(found - platforms.begin()) : 0;
}

}  // namespace

DeviceDescription DescribeOpenClDevice(const cl_icd_dispatch& api, cl_device_id device) {
  DeviceDescription description = AskDevice(api, device);
  auto* platform = QueryValue<cl_platform_id>(api.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  if (platform == nullptr) return description;

  description.identity.index = CountLookAlikesBefore(api, device, platform);
  if (!NamesHardware(description.identity)) description.identity.platform = IndexOfPlatform(api, platform);
  return description;
}

}  // namespace xprof::tracer
