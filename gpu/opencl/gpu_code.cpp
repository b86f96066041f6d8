#include "gpu/opencl/gpu_code.h"

#include <algorithm>
#include <string>
#include <vector>

#include "gpu/common/opencl_info.h"
#include "gpu/opencl/layer.h"
#include "gpu/opencl/programs.h"
#include "target/inject/client/forks.h"

namespace xprof::tracer {
namespace {

// Guards OpenClKernel::uses and OpenClProgram::code_by_device.
struct GpuCodeLock {
  CheckedMutex mutex;
};

// The runtime has relocated this file to where the kernels are. It has not done so with CL_PROGRAM_BINARIES,
// in which each kernel would get the lines of the first.
std::string DebugElfOf(cl_program program, cl_device_id device) {
  // Intel's queries, which no header has. They work as those for the binaries do.
  constexpr cl_program_info kDebugElfs = 0x4100;
  constexpr cl_program_info kDebugElfSizes = 0x4101;

  const auto devices = QueryList<cl_device_id>(next_layer.clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  const auto sizes = QueryList<size_t>(next_layer.clGetProgramInfo, program, kDebugElfSizes);
  if (devices.empty() || sizes.size() != devices.size()) return {};

  std::vector<std::string> files(sizes.size());
  std::vector<char*> places;
  for (size_t index = 0; index < sizes.size(); ++index) {
    files[index].resize(sizes[index]);
    places.push_back(files[index].data());
  }
  const cl_int status = next_layer.clGetProgramInfo(program, kDebugElfs, places.size() * sizeof(char*),
                                                    static_cast<void*>(places.data()), nullptr);
  if (status != CL_SUCCESS) return {};

  // A tile runs the code of the device that it is part of.
  if (std::count(devices.begin(), devices.end(), device) == 0) {
    device = QueryValue<cl_device_id>(next_layer.clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE);
  }
  const auto found = std::find(devices.begin(), devices.end(), device);
  return found != devices.end() ? files[found - devices.begin()] : "";
}

std::shared_ptr<ModuleCode> CodeOf(const OpenClKernel& kernel, cl_device_id device) {
  const auto describe = [&] {
    return DescribeModule(DebugElfOf(kernel.program, device), kernel.description.build);
  };
  const auto program = FindProgram(kernel.program);
  if (program == nullptr) return describe();

  std::shared_ptr<ModuleCode>& code = program->code_by_device[device];
  if (code == nullptr) code = describe();
  return code;
}

}  // namespace

std::shared_ptr<ModuleInUse> BeforeLaunchOnGpu(OpenClKernel& kernel, const OpenClQueue& queue) {
  GpuMeter* meter = queue.is_on_cpu ? nullptr : MeterOfOpenClDevice(queue.description.device);
  if (meter == nullptr) return nullptr;

  const BoundedLock lock(PerProcess<GpuCodeLock>().mutex);
  if (!lock.is_held()) return nullptr;
  std::shared_ptr<ModuleInUse>& use = kernel.uses[queue.device];
  if (use == nullptr) use = UseModule(*meter, CodeOf(kernel, queue.device));
  return use;
}

void BeforeKernelEnds(OpenClKernel& kernel) {
  const BoundedLock lock(PerProcess<GpuCodeLock>().mutex);
  if (lock.is_held()) kernel.uses.clear();
}

}  // namespace xprof::tracer
