#include <CL/cl_ext.h>

#include "gpu/common/handle_table.h"
#include "gpu/opencl/commands.h"

namespace xprof {
namespace {

struct Kernel {
  std::string name;
  std::vector<Label> build;
  uint64_t identity;  // The same for every kernel object of one name and build.
};

HandleTable<Kernel>& Kernels() { return PerProcess<HandleTable<Kernel>>(); }

cl_kernel Remember(cl_kernel kernel) {
  if (kernel == nullptr) return nullptr;
  Guarded([&] {
    const std::string name = InfoText(next.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    const std::vector<Label> build =
        BuildLabels(Info<cl_program>(next.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM));
    Kernels().Set(kernel,
                  {name, build, std::hash<std::string>()(name + (build.empty() ? "" : build[0].value))});
  });
  return kernel;
}

cl_kernel CreateKernel(cl_program program, const char* name, cl_int* error) {
  return Remember(next.clCreateKernel(program, name, error));
}

cl_kernel CloneKernel(cl_kernel kernel, cl_int* error) { return Remember(next.clCloneKernel(kernel, error)); }

cl_int CreateKernels(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  cl_uint made = 0;
  if (count == nullptr) count = &made;
  const cl_int status = next.clCreateKernelsInProgram(program, room, kernels, count);
  for (cl_uint index = 0; status == CL_SUCCESS && kernels != nullptr && index < *count; ++index)
    Remember(kernels[index]);
  return status;
}

void AddResources(cl_kernel kernel, cl_device_id device, std::vector<Label>& labels) {
  const auto add = [&](const char* key, cl_kernel_work_group_info name) {
    cl_ulong value = 0;
    if (next.clGetKernelWorkGroupInfo(kernel, device, name, sizeof value, &value, nullptr) == CL_SUCCESS)
      labels.push_back({key, std::to_string(value)});
  };
  add("simd-width", CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
  add("private-memory", CL_KERNEL_PRIVATE_MEM_SIZE);
  add("local-memory", CL_KERNEL_LOCAL_MEM_SIZE);
  // Other runtimes may print a complaint.
  if (InfoText(next.clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS).find("cl_intel_required_subgroup_size") !=
      std::string::npos) {
    add("spill-memory", CL_KERNEL_SPILL_MEM_SIZE_INTEL);
  }
}

void DescribeLaunch(Command& command, const char* call, cl_kernel kernel, cl_uint axes, const size_t* global,
                    const size_t* local) {
  const auto known = Kernels().Find(kernel);
  if (command.queue() == nullptr || !known || axes < 1 || axes > 3) return;
  SiteKey key{call, known->identity};
  for (cl_uint axis = 0; axis < axes; ++axis) {
    key.sizes[axis] = global != nullptr ? global[axis] : 0;
    key.sizes[3 + axis] = local != nullptr ? local[axis] : 0;
  }
  command.Describe(key, 0, [&](SiteRequest& site) {
    site.task = known->name;
    site.labels.insert(site.labels.end(), {{kPurposeLabel, kCompute},
                                           {"global", SizeText(key.sizes.data(), axes)},
                                           {"local", local != nullptr ? SizeText(&key.sizes[3], axes) : ""}});
    site.labels.insert(site.labels.end(), known->build.begin(), known->build.end());
    AddResources(kernel, command.queue()->device, site.labels);
  });
}

cl_int EnqueueRange(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                    const size_t* global, const size_t* local, cl_uint wait_count, const cl_event* waits,
                    cl_event* event) {
  Command command(queue, event);
  Guarded([&] { DescribeLaunch(command, "clEnqueueNDRangeKernel", kernel, axes, global, local); });
  const cl_int status = next.clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, wait_count,
                                                    waits, command.Start());
  command.Finish(status == CL_SUCCESS, false);
  return status;
}

cl_int EnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event* waits,
                   cl_event* event) {
  const size_t one = 1;
  Command command(queue, event);
  Guarded([&] { DescribeLaunch(command, "clEnqueueTask", kernel, 1, &one, &one); });
  const cl_int status = next.clEnqueueTask(queue, kernel, wait_count, waits, command.Start());
  command.Finish(status == CL_SUCCESS, false);
  return status;
}

}  // namespace

void HookKernels(cl_icd_dispatch& layer) {
  layer.clCreateKernel = CreateKernel;
  layer.clCloneKernel = CloneKernel;
  layer.clCreateKernelsInProgram = CreateKernels;
  layer.clEnqueueNDRangeKernel = EnqueueRange;
  layer.clEnqueueTask = EnqueueTask;
}

}  // namespace xprof
