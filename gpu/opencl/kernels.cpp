#include "gpu/opencl/kernels.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "gpu/common/handle_table.h"
#include "gpu/common/opencl_info.h"
#include "gpu/opencl/gpu_code.h"
#include "gpu/opencl/layer.h"
#include "gpu/opencl/programs.h"

namespace xprof::tracer {
namespace {

HandleTable<OpenClKernel>& KnownKernels() { return PerProcess<HandleTable<OpenClKernel>>(); }

std::shared_ptr<OpenClKernel> LearnKernel(cl_kernel handle) {
  OpenClKernel kernel;
  kernel.program = QueryValue<cl_program>(next_layer.clGetKernelInfo, handle, CL_KERNEL_PROGRAM);
  if (kernel.program == nullptr) return nullptr;

  const std::string name = QueryText(next_layer.clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
  kernel.description = KernelDescription(name, BuildOfProgram(kernel.program));
  return KnownKernels().Set(handle, std::move(kernel));
}

void RememberKernel(cl_kernel handle) {
  if (handle != nullptr) RunIfTracing([&] { LearnKernel(handle); });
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

cl_int ReleaseKernel(cl_kernel handle) {
  RunEvenIfOff([&] {
    const auto kernel = KnownKernels().Find(handle);
    if (kernel == nullptr) return;
    const auto references =
        QueryValue<cl_uint>(next_layer.clGetKernelInfo, handle, CL_KERNEL_REFERENCE_COUNT);
    if (references == 1) BeforeKernelEnds(*kernel);
  });
  return next_layer.clReleaseKernel(handle);
}

// Zero if it is not known. Intel's runtimes run a sub-group as one vector. Elsewhere no query gives the
// width: the preferred multiple of the group size is only advice, and PoCL's sub-groups are as long as a
// group's rows.
size_t SimdWidthOf(cl_kernel kernel, cl_device_id device) {
  const bool is_intels = StartsWith(PlatformNameOf(next_layer, device), "Intel");
  if (!is_intels || next_layer.clGetKernelSubGroupInfo == nullptr) return 0;

  const auto group_size =
      QueryValue<size_t>(next_layer.clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE);
  return QueryValue<size_t>(next_layer.clGetKernelSubGroupInfo, kernel, device,
                            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof group_size, &group_size);
}

void AddResourceLabels(cl_kernel kernel, cl_device_id device, std::vector<Label>& labels) {
  const auto add = [&](const char* key, cl_kernel_work_group_info name) {
    cl_ulong value = 0;
    const cl_int status =
        next_layer.clGetKernelWorkGroupInfo(kernel, device, name, sizeof value, &value, nullptr);
    if (status == CL_SUCCESS) labels.push_back({key, std::to_string(value)});
  };

  const size_t simd_width = SimdWidthOf(kernel, device);
  if (simd_width > 0) labels.push_back({label::kSimdWidth, std::to_string(simd_width)});
  add(label::kPrivateMemory, CL_KERNEL_PRIVATE_MEM_SIZE);
  add(label::kLocalMemory, CL_KERNEL_LOCAL_MEM_SIZE);
  if (HasExtension(next_layer, device, "cl_intel_required_subgroup_size")) {
    add(label::kSpillMemory, CL_KERNEL_SPILL_MEM_SIZE_INTEL);
  }
}

// Zeros for null.
WorkSize ToWorkSize(const size_t* items, cl_uint axis_count) {
  const auto along = [&](cl_uint axis) -> uint64_t {
    return items != nullptr && axis < axis_count ? items[axis] : 0;
  };
  return {along(0), along(1), along(2)};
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
  enqueue.End(OutcomeOf(status));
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
  enqueue.End(OutcomeOf(status));
  return status;
}

// A function that the program does not export has no name here.
void DescribeNativeKernel(void* function, SiteRequest& site) {
  Dl_info symbol{};
  const bool is_named = dladdr(function, &symbol) != 0 && symbol.dli_saddr == function;
  const KernelDescription kernel(is_named ? symbol.dli_sname : "[Native kernel]", KernelBuild());
  DescribeLaunch(kernel, /*global_size=*/"1", /*local_size=*/"1", site);
}

cl_int EnqueueNativeKernel(cl_command_queue queue, void(CL_CALLBACK* function)(void*), void* arguments,
                           size_t size, cl_uint buffer_count, const cl_mem* buffers, const void** places,
                           cl_uint wait_count, const cl_event* waits, cl_event* event) {
  TracedEnqueue enqueue(queue, event);
  RunIfTracing([&] {
    if (enqueue.queue() == nullptr) return;
    void* address = reinterpret_cast<void*>(function);
    SiteKey key;
    key.call = "clEnqueueNativeKernel";
    key.kernel_hash = MixAddress(kHashSeed, address);
    enqueue.Describe(key, /*bytes=*/0, [address](SiteRequest& site) { DescribeNativeKernel(address, site); });
  });

  cl_event* event_argument = enqueue.Begin();
  const cl_int status = next_layer.clEnqueueNativeKernel(queue, function, arguments, size, buffer_count,
                                                         buffers, places, wait_count, waits, event_argument);
  enqueue.End(OutcomeOf(status));
  return status;
}

}  // namespace

std::shared_ptr<OpenClKernel> FindKernel(cl_kernel handle) {
  auto known = KnownKernels().Find(handle);
  if (known != nullptr || handle == nullptr) return known;

  // A function that we do not know has made it.
  return LearnKernel(handle);
}

bool HasValidAxes(const KernelLaunch& launch) {
  return launch.axis_count >= 1 && launch.axis_count <= WorkSize().size();
}

SiteKey KeyOfLaunch(const KernelLaunch& launch, const OpenClKernel& kernel) {
  SiteKey key;
  key.call = launch.call;
  key.kernel_hash = kernel.description.hash;
  key.global_size = ToWorkSize(launch.global_size, launch.axis_count);
  key.local_size = ToWorkSize(launch.local_size, launch.axis_count);
  return key;
}

void DescribeLaunchOn(cl_device_id device, const KernelLaunch& launch, const OpenClKernel& kernel,
                      SiteRequest& site) {
  const auto text_of = [&launch](const size_t* items) {
    return WorkSizeText(ToWorkSize(items, launch.axis_count), launch.axis_count);
  };
  const std::string local_size = launch.local_size != nullptr ? text_of(launch.local_size) : "";
  DescribeLaunch(kernel.description, text_of(launch.global_size), local_size, site);
  AddResourceLabels(launch.kernel, device, site.labels);
}

void DescribeEnqueuedLaunch(const KernelLaunch& launch, TracedEnqueue& enqueue) {
  const OpenClQueue* queue = enqueue.queue();
  const auto kernel = FindKernel(launch.kernel);
  if (queue == nullptr || kernel == nullptr || !HasValidAxes(launch)) return;
  if (IsMeasuringGpus()) enqueue.Keep(BeforeLaunchOnGpu(*kernel, *queue));

  const auto describe = [&](SiteRequest& site) { DescribeLaunchOn(queue->device, launch, *kernel, site); };
  // A std::function holds a reference without allocating.
  enqueue.Describe(KeyOfLaunch(launch, *kernel), /*bytes=*/0, std::cref(describe));
}

void HookKernels(cl_icd_dispatch& layer) {
  layer.clCreateKernel = CreateKernel;
  layer.clCloneKernel = CloneKernel;
  layer.clCreateKernelsInProgram = CreateKernelsInProgram;
  layer.clEnqueueNDRangeKernel = EnqueueNdRangeKernel;
  layer.clEnqueueTask = EnqueueTask;
  layer.clEnqueueNativeKernel = EnqueueNativeKernel;
  if (IsMeasuringGpus()) layer.clReleaseKernel = ReleaseKernel;
}

}  // namespace xprof::tracer
