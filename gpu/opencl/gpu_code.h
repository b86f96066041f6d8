// Tells a GPU's meter where the code of OpenCL kernels lies, and for how long.
#pragma once

#include <memory>

#include "gpu/opencl/kernels.h"
#include "gpu/opencl/queues.h"

namespace xprof::tracer {

// Before a launch, while IsMeasuringGpus(). Keep the result, which may be null, until the launch has
// finished.
std::shared_ptr<ModuleInUse> BeforeLaunchOnGpu(OpenClKernel& kernel, const OpenClQueue& queue);

// Before the app lets go of its last reference. The runtime may then put other code in the kernel's place.
void BeforeKernelEnds(OpenClKernel& kernel);

}  // namespace xprof::tracer
