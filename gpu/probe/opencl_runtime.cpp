#include "gpu/probe/opencl_runtime.h"

#include <dlfcn.h>

#include "gpu/common/opencl_calls.h"
#include "gpu/common/opencl_info.h"
#include "gpu/probe/linked_function.h"

namespace xprof::tracer {

OpenClRuntime::OpenClRuntime(const std::string& loader) {
  if (dlopen(loader.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr) return;
  api_ = LookUpOpenClCalls(LinkedFunction);

  for (cl_platform_id platform : ListPlatforms(api_)) {
    const std::vector<cl_device_id> devices = ListDevices(api_, platform);
    devices_.insert(devices_.end(), devices.begin(), devices.end());
  }
}

cl_context OpenClRuntime::CreateContext(cl_device_id device) const {
  return api_.clCreateContext(/*properties=*/nullptr, /*num_devices=*/1, &device, /*pfn_notify=*/nullptr,
                              /*user_data=*/nullptr, /*errcode_ret=*/nullptr);
}

cl_program OpenClRuntime::CreateProgram(cl_context context, const std::string& source) const {
  const char* text = source.c_str();
  return api_.clCreateProgramWithSource(context, /*count=*/1, &text, /*lengths=*/nullptr,
                                        /*errcode_ret=*/nullptr);
}

cl_program OpenClRuntime::BuildProgram(cl_program program, const std::string& options) const {
  const cl_int status =
      api_.clBuildProgram(program, /*num_devices=*/0, /*device_list=*/nullptr, options.c_str(),
                          /*pfn_notify=*/nullptr, /*user_data=*/nullptr);
  return status == CL_SUCCESS ? program : nullptr;
}

}  // namespace xprof::tracer
