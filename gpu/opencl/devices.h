// Finds out which device an OpenCL handle stands for.
#pragma once

#include <CL/cl_icd.h>

#include "target/inject/abi/requests.h"

namespace xprof::tracer {

// The identity is the device's UUID and PCI address, as far as its runtime has the extensions for them. Its
// place among the platforms and their devices tells the rest. A sub-device without a UUID of its own counts
// as the device that it is part of.
DeviceDescription DescribeOpenClDevice(const cl_icd_dispatch& api, cl_device_id device);

}  // namespace xprof::tracer
