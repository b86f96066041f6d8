#include "gpu/opencl/devices.h"

#include <CL/cl_ext.h>
#include <gtest/gtest.h>

#include <array>
#include <string>
#include <vector>

#include "gpu/common/opencl_info.h"

namespace xprof::tracer {
namespace {

struct MadeDevice {
  std::string name = "GPU";
  std::string extensions;
  std::array<uint8_t, CL_UUID_SIZE_KHR> uuid{0xc1};
  cl_device_pci_bus_info_khr pci{.pci_domain = 1, .pci_bus = 0xaf, .pci_device = 2, .pci_function = 3};
  MadeDevice* parent = nullptr;
};

// A loader with two platforms, of which the app uses the second.
class OpenClDeviceIdentity : public testing::Test {
 protected:
  OpenClDeviceIdentity() { devices.assign(3, MadeDevice()); }

  static DeviceIdentity IdentityOf(MadeDevice& device) {
    cl_icd_dispatch api{};
    api.clGetPlatformIDs = GetPlatforms;
    api.clGetDeviceIDs = GetDevices;
    api.clGetDeviceInfo = GetDeviceInfo;
    return DescribeOpenClDevice(api, reinterpret_cast<cl_device_id>(&device)).identity;
  }

  static inline std::vector<MadeDevice> devices;

 private:
  static cl_platform_id Platform(size_t index) {
    static char platforms[2];
    return reinterpret_cast<cl_platform_id>(&platforms[index]);
  }

  static cl_int GetPlatforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    if (count != nullptr) *count = 2;
    for (cl_uint index = 0; index < room; ++index) platforms[index] = Platform(index);
    return CL_SUCCESS;
  }

  static cl_int GetDevices(cl_platform_id platform, cl_device_type, cl_uint room, cl_device_id* ids,
                           cl_uint* count) {
    EXPECT_EQ(platform, Platform(1)) << "a runtime that the app does not use was started";
    if (count != nullptr) *count = devices.size();
    for (cl_uint index = 0; index < room; ++index)
      ids[index] = reinterpret_cast<cl_device_id>(&devices[index]);
    return CL_SUCCESS;
  }

  static cl_int GetDeviceInfo(cl_device_id id, cl_device_info name, size_t room, void* value, size_t* size) {
    const MadeDevice& device = *reinterpret_cast<MadeDevice*>(id);
    const AnswerBuffer buffer{room, value, size};
    cl_platform_id platform = Platform(1);
    switch (name) {
      case CL_DEVICE_NAME:
        return AnswerQuery(device.name.c_str(), device.name.size() + 1, buffer);
      case CL_DEVICE_EXTENSIONS:
        return AnswerQuery(device.extensions.c_str(), device.extensions.size() + 1, buffer);
      case CL_DEVICE_UUID_KHR:
        return AnswerQuery(device.uuid.data(), device.uuid.size(), buffer);
      case CL_DEVICE_PCI_BUS_INFO_KHR:
        return AnswerQuery(&device.pci, sizeof device.pci, buffer);
      case CL_DEVICE_PLATFORM:
        return AnswerQuery(&platform, sizeof(void*), buffer);
      case CL_DEVICE_PARENT_DEVICE:
        return AnswerQuery(&device.parent, sizeof(void*), buffer);
      default:
        return CL_INVALID_VALUE;
    }
  }
};

TEST_F(OpenClDeviceIdentity, TheExtensionsGiveTheUuidAndTheBusAddress) {
  devices[1].extensions = "cl_khr_device_uuid cl_khr_pci_bus_info";
  const DeviceIdentity identity = IdentityOf(devices[1]);

  EXPECT_EQ(identity.uuid, "c1000000000000000000000000000000");
  EXPECT_EQ(identity.bus_address, "0001:af:02.3");
  EXPECT_EQ(identity.index, 0u);
  EXPECT_EQ(identity.platform, 0u);
}

TEST_F(OpenClDeviceIdentity, WithoutThemItIsThePlaceAmongEqualDevices) {
  devices[0].name = "CPU";
  const DeviceIdentity identity = IdentityOf(devices[2]);

  EXPECT_EQ(identity.uuid + identity.bus_address, "");
  EXPECT_EQ(identity.index, 1u);
  EXPECT_EQ(identity.platform, 1u);
}

TEST_F(OpenClDeviceIdentity, DevicesWithOneUuidStayApart) {
  for (MadeDevice& device : devices) device.extensions = "cl_khr_device_uuid";
  EXPECT_EQ(IdentityOf(devices[2]).index, 2u);
}

TEST_F(OpenClDeviceIdentity, ASubDeviceCountsAsItsParent) {
  MadeDevice part;
  part.parent = &devices[1];
  EXPECT_EQ(IdentityOf(part).index, 1u);
}

}  // namespace
}  // namespace xprof::tracer
