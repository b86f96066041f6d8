// Runs the self-test's kernel on every OpenCL device.
#include <string>

#include "gpu/common/opencl_calls.h"
#include "gpu/common/opencl_info.h"
#include "gpu/probe/opencl_runtime.h"
#include "gpu/probe/probe.h"

namespace xprof::tracer {
namespace {

// It runs long enough on a CPU to be sampled, and has several lines for the samples to fall on.
std::string SelfTestSource(const std::string& kernel_name) {
  return "kernel void " + kernel_name +
         "(global float* out) {\n"
         "  float x = get_global_id(0);\n"
         "  for (int i = 0; i < 20000; ++i) x = 1.0f / (x + 1.5f);\n"
         "  out[get_global_id(0)] = x;\n"
         "}\n";
}

uint64_t DeviceTimeNs(const cl_icd_dispatch& api, cl_event event) {
  const auto start_ns = QueryValue<cl_ulong>(api.clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
  const auto end_ns = QueryValue<cl_ulong>(api.clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
  return end_ns - start_ns;
}

// The device time of all launches, or zero.
uint64_t TimeOpenClKernel(const OpenClRuntime& runtime, cl_device_id device, const std::string& name) {
  constexpr size_t kWorkItems = 1024;
  const cl_icd_dispatch& api = runtime.api();

  cl_context context = runtime.CreateContext(device);
  if (context == nullptr) return 0;
  cl_program program =
      runtime.BuildProgram(runtime.CreateProgram(context, SelfTestSource(name)), /*options=*/"");
  if (program == nullptr) return 0;

  // If any of these fails, so does the launch.
  cl_int ignored = CL_SUCCESS;
  cl_command_queue queue = api.clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &ignored);
  cl_kernel kernel = api.clCreateKernel(program, name.c_str(), &ignored);
  cl_mem buffer = api.clCreateBuffer(context, CL_MEM_WRITE_ONLY, kWorkItems * sizeof(float),
                                     /*host_ptr=*/nullptr, &ignored);
  api.clSetKernelArg(kernel, /*arg_index=*/0, sizeof(void*), &buffer);

  uint64_t total_ns = 0;
  for (int launch = 0; launch < kSelfTestLaunches; ++launch) {
    cl_event event = nullptr;
    const cl_int status =
        api.clEnqueueNDRangeKernel(queue, kernel, /*work_dim=*/1, /*global_work_offset=*/nullptr, &kWorkItems,
                                   /*local_work_size=*/nullptr,
                                   /*num_events_in_wait_list=*/0, /*event_wait_list=*/nullptr, &event);
    if (status != CL_SUCCESS) return 0;
    api.clWaitForEvents(1, &event);
    total_ns += DeviceTimeNs(api, event);
  }

  // Level Zero may put its kernel at the same address, and a GPU's samples do not say whose they are.
  api.clReleaseKernel(kernel);
  return total_ns;
}

}  // namespace

void TestOpenClDevices() {
  const OpenClRuntime runtime(kOpenClLoader);
  for (size_t index = 0; index < runtime.devices().size(); ++index) {
    cl_device_id device = runtime.devices()[index];

    DeviceMeasurement measurement;
    measurement.api = "opencl";
    measurement.device = RuntimeAndDeviceName(runtime.api(), device);
    measurement.kernel = "self_test_" + std::to_string(index);
    measurement.is_cpu = IsCpuDevice(runtime.api(), device);
    measurement.total_ns = TimeOpenClKernel(runtime, device, measurement.kernel);
    ReportMeasurement(measurement);
  }
}

}  // namespace xprof::tracer
