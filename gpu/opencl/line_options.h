// The build options that make each OpenCL runtime emit line tables, for kernels that are sampled.
#pragma once

#include <CL/cl_icd.h>

#include <cstdint>
#include <string>
#include <vector>

namespace xprof::tracer {

struct LineOptions {
  std::string options;       // Empty when there are to be no lines.
  std::string link_options;  // What clLinkProgram needs to keep them.
  std::string why_not;       // A note for the user, if they wanted lines and get none.
};

enum class KernelOptimization : uint8_t {
  kAsTheAppSays,
  kOff,  // The user prefers lines to speed.
};

// For a sampled device of the runtime with this CL_PLATFORM_NAME and CL_DRIVER_VERSION.
LineOptions LineOptionsOfRuntime(const std::string& platform_name, const std::string& driver_version,
                                 KernelOptimization optimization);

// For a program that is built for these devices, as the user's knobs say.
LineOptions LineOptionsFor(const std::vector<cl_device_id>& devices);

}  // namespace xprof::tracer
