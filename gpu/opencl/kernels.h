// What the tracer knows of the app's OpenCL kernels, and how it describes their launches.
#pragma once

#include <CL/cl_icd.h>

#include <cstddef>
#include <map>
#include <memory>

#include "gpu/common/site_labels.h"
#include "gpu/opencl/commands.h"
#include "gpu/sampling/gpu_meters.h"

namespace xprof::tracer {

struct OpenClKernel {
  cl_program program = nullptr;
  KernelDescription description;
  // For each GPU that samples it. The lock in gpu_code.cpp guards this.
  std::map<cl_device_id, std::shared_ptr<ModuleInUse>> uses;
};

// Null for a handle that is no kernel.
std::shared_ptr<OpenClKernel> FindKernel(cl_kernel handle);

// The arguments of a launch that tell its site.
struct KernelLaunch {
  const char* call;
  cl_kernel kernel;
  cl_uint axis_count;
  const size_t* global_size;
  const size_t* local_size;  // Null when the app leaves it to the runtime.
};

bool HasValidAxes(const KernelLaunch& launch);
// These two need valid axes.
SiteKey KeyOfLaunch(const KernelLaunch& launch, const OpenClKernel& kernel);
void DescribeLaunchOn(cl_device_id device, const KernelLaunch& launch, const OpenClKernel& kernel,
                      SiteRequest& site);

// Calls enqueue.Describe(), unless the launch is one that the runtime will refuse.
void DescribeEnqueuedLaunch(const KernelLaunch& launch, TracedEnqueue& enqueue);

}  // namespace xprof::tracer
