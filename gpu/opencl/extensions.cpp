#include "gpu/opencl/extensions.h"

#include <array>
#include <cstring>

#include "gpu/common/opencl_calls.h"
#include "gpu/opencl/kernels.h"
#include "gpu/opencl/layer.h"
#include "gpu/opencl/programs.h"
#include "target/base/text.h"

namespace xprof::tracer {
namespace {

// The positions of arguments, as in XPROF_OPENCL_TRANSFERS. The first argument is always the queue.
struct ExtensionTransfer {
  const char* name;
  int size;
  int blocking;
  int event;
};

constexpr ExtensionTransfer kExtensionTransfers[] = {
    {"clEnqueueMemcpyINTEL", 4, 1, 7},
    {"clEnqueueMemFillINTEL", 4, kNoArgument, 7},
    {"clEnqueueMemsetINTEL", 3, kNoArgument, 6},
    {"clEnqueueMigrateMemINTEL", 2, kNoArgument, 6},
    {"clEnqueueReadGlobalVariableINTEL", 4, 3, 9},
    {"clEnqueueWriteGlobalVariableINTEL", 4, 3, 9},
};

intptr_t EnqueueExtensionTransfer(ExtensionCall& call) {
  const auto& positions = *static_cast<const ExtensionTransfer*>(call.data);
  TracedEnqueue enqueue(ArgumentAt<cl_command_queue>(call, 0), ArgumentAt<cl_event*>(call, positions.event));
  RunIfTracing([&] {
    if (enqueue.queue() == nullptr) return;
    SiteKey key;
    key.call = positions.name;
    enqueue.Describe(key, ArgumentAt<size_t>(call, positions.size), DescribeTransfer);
  });

  const bool blocks =
      positions.blocking != kNoArgument && ArgumentAt<cl_bool>(call, positions.blocking) != CL_FALSE;
  return ForwardEnqueue(call, positions.event, enqueue, blocks);
}

// It is clEnqueueNDRangeKernel with a count of groups in the place of the global size.
intptr_t EnqueueKernelByGroups(ExtensionCall& call) {
  enum Position : uint8_t {
    kQueue,
    kKernel,
    kAxisCount,
    kOffset,
    kGroupCount,
    kLocalSize,
    kWaitCount,
    kWaits,
    kEvent
  };
  std::array<size_t, 3> global_size{};
  const KernelLaunch launch{call.name, ArgumentAt<cl_kernel>(call, kKernel),
                            ArgumentAt<cl_uint>(call, kAxisCount), global_size.data(),
                            ArgumentAt<const size_t*>(call, kLocalSize)};
  const auto* group_count = ArgumentAt<const size_t*>(call, kGroupCount);
  if (!HasValidAxes(launch) || group_count == nullptr || launch.local_size == nullptr) return call.Forward();
  for (cl_uint axis = 0; axis < launch.axis_count; ++axis)
    global_size[axis] = group_count[axis] * launch.local_size[axis];

  TracedEnqueue enqueue(ArgumentAt<cl_command_queue>(call, kQueue), ArgumentAt<cl_event*>(call, kEvent));
  RunIfTracing([&] { DescribeEnqueuedLaunch(launch, enqueue); });
  return ForwardEnqueue(call, kEvent, enqueue);
}

// These two have the arguments of the calls that later joined the core.

intptr_t CreateQueueByExtension(ExtensionCall& call) {
  const auto create = reinterpret_cast<cl_api_clCreateCommandQueueWithProperties>(call.function);
  return reinterpret_cast<intptr_t>(
      CreateProfiledQueue(create, ArgumentAt<cl_context>(call, 0), ArgumentAt<cl_device_id>(call, 1),
                          ArgumentAt<const cl_queue_properties*>(call, 2), ArgumentAt<cl_int*>(call, 3)));
}

intptr_t CreateProgramByExtension(ExtensionCall& call) {
  const intptr_t program = call.Forward();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the word is the handle.
  auto* handle = reinterpret_cast<cl_program>(program);
  if (handle != nullptr) RememberSpirv(handle, ArgumentAt<const void*>(call, 1), ArgumentAt<size_t>(call, 2));
  return program;
}

void* WrapOpenClExtension(const char* name, void* function) {
  const auto is_named = [name](const char* known) { return std::strcmp(name, known) == 0; };
  for (const ExtensionTransfer& transfer : kExtensionTransfers) {
    if (is_named(transfer.name)) return WrapExtension(name, function, EnqueueExtensionTransfer, &transfer);
  }
  if (is_named("clEnqueueNDCountKernelINTEL")) return WrapExtension(name, function, EnqueueKernelByGroups);
  if (is_named("clCreateCommandQueueWithPropertiesKHR"))
    return WrapExtension(name, function, CreateQueueByExtension);
  if (is_named("clCreateProgramWithILKHR")) return WrapExtension(name, function, CreateProgramByExtension);
  if (void* wrapped = WrapCommandBufferFunction(name, function)) return wrapped;
  return MaySubmitOpenClWork(name) ? WrapExtension(name, function, ForwardUntraced) : function;
}

void* InPlaceOf(const char* name, void* function) {
  if (name != nullptr && function != nullptr)
    RunIfTracing([&] { function = WrapOpenClExtension(name, function); });
  return function;
}

void* GetExtensionFunction(const char* name) {
  return InPlaceOf(name, next_layer.clGetExtensionFunctionAddress(name));
}

void* GetExtensionFunctionOfPlatform(cl_platform_id platform, const char* name) {
  return InPlaceOf(name, next_layer.clGetExtensionFunctionAddressForPlatform(platform, name));
}

}  // namespace

cl_int ForwardEnqueue(ExtensionCall& call, size_t event_position, TracedEnqueue& enqueue, bool blocks) {
  call.arguments[event_position] = reinterpret_cast<intptr_t>(enqueue.Begin());
  const auto status = static_cast<cl_int>(call.Forward());
  enqueue.End(OutcomeOf(status, blocks));
  return status;
}

bool MaySubmitOpenClWork(const std::string& name) {
  // These only order other commands, give advice, or lend memory to another API.
  for (const char* harmless : {"Acquire", "Release", "Semaphores", "Marker", "Barrier", "MemAdvise"}) {
    if (Contains(name, harmless)) return false;
  }
  return StartsWith(name, "clEnqueue") || StartsWith(name, "clCommand");
}

void HookExtensions(cl_icd_dispatch& layer) {
  layer.clGetExtensionFunctionAddress = GetExtensionFunction;
  layer.clGetExtensionFunctionAddressForPlatform = GetExtensionFunctionOfPlatform;
}

}  // namespace xprof::tracer
