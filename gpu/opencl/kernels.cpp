// Learns the name and build of each OpenCL kernel, and traces its launches.
#include <CL/cl_ext.h>

#include <functional>
#include <string>
#include <vector>

#include "gpu/common/handle_table.h"
#include "gpu/common/opencl_info.h"
#include "gpu/common/site_labels.h"
#include "gpu/opencl/commands.h"
#include "gpu/opencl/layer.h"
#include "gpu/opencl/programs.h"

namespace xprof::tracer {
namespace {

// The arguments of a launch that tell its site.
struct KernelLaunch {
  const char* call;
  cl_kernel kernel;
  cl_uint axis_count;
  const size_t* global_size;
  const size_t* local_size;  // Null when the app leaves it to the runtime.
};

HandleTable<KernelDescription>& KnownKernels() { return PerProcess<HandleTable<KernelDescription>>(); }

void RememberKernel(cl_kernel kernel) {
  if (kernel == nullptr) return;
  RunIfTracing([&] {
    const std::string name = QueryText(next_layer.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    auto* program = QueryValue<cl_program>(next_layer.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    KnownKernels().Set(kernel, KernelDescription(name, BuildOfProgram(program)));
  });
}

cl_kernel CreateKernel(cl_program program, const char* name, cl_int* error) {
  cl_kernel kernel = next_layer.clCreateKernel(program, name, error);
  RememberKernel(kernel);
  return kernel;
}

cl_kernel CloneKernel(cl_kernel original, cl_int* error) {
  cl_kernel clone = next_layer.clCloneKernel(original, error);
  RememberKernel(clone);
  return clone;
}

cl_int CreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  cl_uint own_count = 0;
  if (count == nullptr) count = &own_count;

  const cl_int status = next_layer.clCreateKernelsInProgram(program, room, kernels, count);
  if (status != CL_SUCCESS || kernels == nullptr) return status;
  for (cl_uint index = 0; index < *count; ++index) RememberKernel(kernels[index]);
  return status;
}

void AddResourceLabels(cl_kernel kernel, cl_device_id device, std::vector<Label>& labels) {
  const auto add = [&](const char* key, cl_kernel_work_group_info name) {
    cl_ulong value = 0;
    const cl_int status =
        next_layer.clGetKernelWorkGroupInfo(kernel, device, name, sizeof value, &value, nullptr);
    if (status == CL_SUCCESS) labels.push_back({key, std::to_string(value)});
  };

  add(label::kSimdWidth, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
  add(label::kPrivateMemory, CL_KERNEL_PRIVATE_MEM_SIZE);
  add(label::kLocalMemory, CL_KERNEL_LOCAL_MEM_SIZE);
  if (HasExtension(next_layer, device, "cl_intel_required_subgroup_size")) {
    add(label::kSpillMemory, CL_KERNEL_SPILL_MEM_SIZE_INTEL);
  }
}

// Zeros for null.
WorkSize ToWorkSize(const size_t* items, cl_uint axis_count) {
  WorkSize size{};
  if (items == nullptr) return size;
  for (cl_uint axis = 0; axis < axis_count; ++axis) size[axis] = items[axis];
  return size;
}

void DescribeEnqueuedLaunch(const KernelLaunch& launch, TracedEnqueue& enqueue) {
  const auto kernel = KnownKernels().Find(launch.kernel);
  const bool has_valid_axes = launch.axis_count >= 1 && launch.axis_count <= WorkSize().size();
  if (enqueue.queue() == nullptr || kernel == nullptr || !has_valid_axes) return;

  SiteKey key;
  key.call = launch.call;
  key.kernel_hash = kernel->hash;
  key.global_size = ToWorkSize(launch.global_size, launch.axis_count);
  key.local_size = ToWorkSize(launch.local_size, launch.axis_count);

  const auto describe = [&](SiteRequest& site) {
    const std::string global_size = WorkSizeText(key.global_size, launch.axis_count);
    const std::string local_size =
        launch.local_size != nullptr ? WorkSizeText(key.local_size, launch.axis_count) : "";
    DescribeLaunch(*kernel, global_size, local_size, site);
    AddResourceLabels(launch.kernel, enqueue.queue()->device, site.labels);
  };
  // A std::function holds a reference without allocating.
  enqueue.Describe(key, /*bytes=*/0, std::cref(describe));
}

EnqueueOutcome OutcomeOfLaunch(cl_int status) {
  return status == CL_SUCCESS ? EnqueueOutcome::kEnqueued : EnqueueOutcome::kFailed;
}

cl_int EnqueueNdRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axis_count,
                            const size_t* offset, const size_t* global_size, const size_t* local_size,
                            cl_uint wait_count, const cl_event* waits, cl_event* event) {
  const KernelLaunch launch{"clEnqueueNDRangeKernel", kernel, axis_count, global_size, local_size};
  TracedEnqueue enqueue(queue, event);
  RunIfTracing([&] { DescribeEnqueuedLaunch(launch, enqueue); });

  cl_event* event_argument = enqueue.Begin();
  const cl_int status = next_layer.clEnqueueNDRangeKernel(queue, kernel, axis_count, offset, global_size,
                                                          local_size, wait_count, waits, event_argument);
  enqueue.End(OutcomeOfLaunch(status));
  return status;
}

cl_int EnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event* waits,
                   cl_event* event) {
  const size_t one_item = 1;
  const KernelLaunch launch{"clEnqueueTask", kernel, /*axis_count=*/1, &one_item, &one_item};
  TracedEnqueue enqueue(queue, event);
  RunIfTracing([&] { DescribeEnqueuedLaunch(launch, enqueue); });

  cl_event* event_argument = enqueue.Begin();
  const cl_int status = next_layer.clEnqueueTask(queue, kernel, wait_count, waits, event_argument);
  enqueue.End(OutcomeOfLaunch(status));
  return status;
}

}  // namespace

void HookKernels(cl_icd_dispatch& layer) {
  layer.clCreateKernel = CreateKernel;
  layer.clCloneKernel = CloneKernel;
  layer.clCreateKernelsInProgram = CreateKernelsInProgram;
  layer.clEnqueueNDRangeKernel = EnqueueNdRangeKernel;
  layer.clEnqueueTask = EnqueueTask;
}

}  // namespace xprof::tracer
