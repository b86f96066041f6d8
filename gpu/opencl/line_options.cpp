#include "gpu/opencl/line_options.h"

#include <cstdlib>

#include "gpu/common/opencl_info.h"
#include "gpu/opencl/layer.h"
#include "target/base/text.h"

namespace xprof::tracer {
namespace {

constexpr const char* kPoclPlatform = "Portable Computing Language";
constexpr const char* kIntelGpuPlatform = "Intel(R) OpenCL Graphics";

LineOptions WithLines(const char* options, const std::string& platform_name) {
  LineOptions lines;
  lines.options = options;
  // PoCL strips the debug data of a program unless its last step asked for it.
  if (platform_name == kPoclPlatform) lines.link_options = "-g";
  return lines;
}

LineOptions WithoutLines(const std::string& why_not) {
  LineOptions lines;
  lines.why_not = why_not;
  return lines;
}

bool IsPoclBefore4(const std::string& platform_name, const std::string& driver_version) {
  const long major_version = std::strtol(driver_version.c_str(), /*end=*/nullptr, /*base=*/10);
  return platform_name == kPoclPlatform && major_version < 4;
}

}  // namespace

LineOptions LineOptionsOfRuntime(const std::string& platform_name, const std::string& driver_version,
                                 KernelOptimization optimization) {
  if (optimization == KernelOptimization::kOff) return WithLines("-g -cl-opt-disable", platform_name);

  if (IsPoclBefore4(platform_name, driver_version)) {
    return WithoutLines(
        "PoCL " + driver_version +
        " has source lines only for unoptimised kernels, so kernels are reported by function. "
        "-knob kernel-optimization=off gives lines, of slower code; PoCL 4.0 and later need no "
        "such trade.");
  }
  return WithLines(StartsWith(platform_name, "Intel") ? "-gline-tables-only" : "-g", platform_name);
}

LineOptions LineOptionsFor(const std::vector<cl_device_id>& devices) {
  if (devices.empty() || !HasFlag(kTraceKernelLines)) return {};
  const std::string platform_name = PlatformNameOf(next_layer, devices.front());
  const bool is_intel_gpu = platform_name == kIntelGpuPlatform;
  for (cl_device_id device : devices) {
    if (IsCpuDevice(next_layer, device) || (is_intel_gpu && HasFlag(kTraceGpuStalls))) continue;
    if (!is_intel_gpu)
      return WithoutLines("Kernels that are built for this device have times, but no source lines.");
    return WithoutLines(
        "Kernels on an Intel GPU get source lines with -knob source-analysis=stall-sampling.");
  }

  const std::string driver_version =
      QueryText(next_layer.clGetDeviceInfo, devices.front(), CL_DRIVER_VERSION);
  const auto optimization =
      HasFlag(kTraceUnoptimized) ? KernelOptimization::kOff : KernelOptimization::kAsTheAppSays;
  return LineOptionsOfRuntime(platform_name, driver_version, optimization);
}

}  // namespace xprof::tracer
