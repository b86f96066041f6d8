#include "gpu/opencl/queues.h"

#include <optional>
#include <utility>
#include <vector>

#include "gpu/common/handle_table.h"
#include "gpu/common/opencl_info.h"
#include "gpu/common/site_labels.h"
#include "gpu/opencl/devices.h"
#include "gpu/opencl/layer.h"

namespace xprof::tracer {
namespace {

constexpr cl_command_queue_properties kProfilingFlag = CL_QUEUE_PROFILING_ENABLE;

HandleTable<OpenClQueue>& KnownQueues() { return PerProcess<HandleTable<OpenClQueue>>(); }

std::shared_ptr<OpenClQueue> RememberQueue(cl_command_queue handle, QueueProperties properties) {
  OpenClQueue queue;
  queue.device = QueryValue<cl_device_id>(next_layer.clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE);
  if (queue.device == nullptr) return nullptr;

  const auto flags =
      QueryValue<cl_command_queue_properties>(next_layer.clGetCommandQueueInfo, handle, CL_QUEUE_PROPERTIES);
  queue.is_in_order = (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  queue.is_on_cpu = IsCpuDevice(next_layer, queue.device);
  queue.description.number = NextQueueNumber();
  queue.description.device = DescribeOpenClDevice(next_layer, queue.device);
  queue.properties = std::move(properties);
  return KnownQueues().Set(handle, std::move(queue));
}

// Null unless the queue has profiling that the app did not ask for, and must not see.
std::shared_ptr<OpenClQueue> FindQueueWithHiddenProfiling(cl_command_queue handle) {
  std::shared_ptr<OpenClQueue> queue;
  RunEvenIfOff([&] { queue = KnownQueues().Find(handle); });
  if (queue == nullptr || !queue->properties.adds_profiling) return nullptr;
  return queue;
}

cl_command_queue CreateCommandQueue(cl_context context, cl_device_id device,
                                    cl_command_queue_properties flags, cl_int* error) {
  cl_command_queue handle = next_layer.clCreateCommandQueue(context, device, flags | kProfilingFlag, error);
  if (handle == nullptr) return nullptr;

  QueueProperties properties;
  properties.adds_profiling = (flags & kProfilingFlag) == 0;
  RunIfTracing([&] { RememberQueue(handle, properties); });
  return handle;
}

cl_command_queue CreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                  const cl_queue_properties* given, cl_int* error) {
  return CreateProfiledQueue(next_layer.clCreateCommandQueueWithProperties, context, device, given, error);
}

cl_int GetCommandQueueInfo(cl_command_queue handle, cl_command_queue_info name, size_t room, void* value,
                           size_t* size) {
  const auto queue = FindQueueWithHiddenProfiling(handle);
  if (queue == nullptr) return next_layer.clGetCommandQueueInfo(handle, name, room, value, size);

  if (name == CL_QUEUE_PROPERTIES_ARRAY) {
    // A runtime older than OpenCL 3.0 does not know this query, and the app must get its error.
    const bool is_known = next_layer.clGetCommandQueueInfo(handle, name, 0, nullptr, size) == CL_SUCCESS;
    const std::vector<cl_queue_properties>& list = queue->properties.of_app;
    if (is_known)
      return AnswerQuery(list.data(), list.size() * sizeof(cl_queue_properties), {room, value, size});
  }

  const cl_int status = next_layer.clGetCommandQueueInfo(handle, name, room, value, size);
  const bool has_given_flags = name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && value != nullptr;
  if (has_given_flags) *static_cast<cl_command_queue_properties*>(value) &= ~kProfilingFlag;
  return status;
}

cl_int GetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void* value, size_t* size) {
  auto* queue = QueryValue<cl_command_queue>(next_layer.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
  if (FindQueueWithHiddenProfiling(queue) != nullptr) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return next_layer.clGetEventProfilingInfo(event, name, room, value, size);
}

}  // namespace

std::shared_ptr<OpenClQueue> FindQueue(cl_command_queue handle) {
  auto known = KnownQueues().Find(handle);
  if (known != nullptr || handle == nullptr) return known;

  // A function that we do not know has made it.
  return RememberQueue(handle, QueueProperties());
}

cl_command_queue CreateProfiledQueue(cl_api_clCreateCommandQueueWithProperties create, cl_context context,
                                     cl_device_id device, const cl_queue_properties* given, cl_int* error) {
  std::optional<QueueProperties> properties;
  RunEvenIfOff([&] { properties = WithProfiling(given); });
  if (!properties) return create(context, device, given, error);

  cl_command_queue handle = create(context, device, properties->for_runtime.data(), error);
  if (handle != nullptr) RunIfTracing([&] { RememberQueue(handle, *properties); });
  return handle;
}

void HookQueues(cl_icd_dispatch& layer) {
  layer.clCreateCommandQueue = CreateCommandQueue;
  layer.clCreateCommandQueueWithProperties = CreateCommandQueueWithProperties;
  layer.clGetCommandQueueInfo = GetCommandQueueInfo;
  layer.clGetEventProfilingInfo = GetEventProfilingInfo;
}

}  // namespace xprof::tracer
