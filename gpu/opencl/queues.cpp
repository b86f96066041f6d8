// Turns profiling on in every queue, and hides that from the app.
#include "gpu/opencl/queues.h"

#include "gpu/common/handle_table.h"

namespace xprof {
namespace {

constexpr cl_command_queue_properties kProfiling = CL_QUEUE_PROFILING_ENABLE;

HandleTable<Queue>& Queues() { return PerProcess<HandleTable<Queue>>(); }

std::shared_ptr<Queue> Remember(cl_command_queue queue, bool hides_profiling,
                                std::vector<cl_queue_properties> own_properties) {
  auto* device = Info<cl_device_id>(next.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  if (device == nullptr) return nullptr;
  const auto flags =
      Info<cl_command_queue_properties>(next.clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
  return Queues().Set(queue, {NextSerial(), device, (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0,
                              hides_profiling, std::move(own_properties)});
}

cl_command_queue CreateQueue(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                             cl_int* error) {
  cl_command_queue queue = next.clCreateCommandQueue(context, device, flags | kProfiling, error);
  if (queue != nullptr) Guarded([&] { Remember(queue, (flags & kProfiling) == 0, {}); });
  return queue;
}

cl_command_queue CreateQueueWithProperties(cl_context context, cl_device_id device,
                                           const cl_queue_properties* properties, cl_int* error) {
  std::vector<cl_queue_properties> own;
  std::vector<cl_queue_properties> changed;
  bool hides = true;
  bool has_flags = false;
  for (const cl_queue_properties* pair = properties; pair != nullptr && pair[0] != 0; pair += 2) {
    const bool is_flags = pair[0] == CL_QUEUE_PROPERTIES;
    if (is_flags) hides = (pair[1] & (kProfiling | CL_QUEUE_ON_DEVICE)) == 0;
    has_flags |= is_flags;
    own.insert(own.end(), pair, pair + 2);
    changed.insert(changed.end(), {pair[0], pair[1] | (is_flags && hides ? kProfiling : 0)});
  }
  if (properties != nullptr) own.push_back(0);
  if (!has_flags) changed.insert(changed.end(), {CL_QUEUE_PROPERTIES, kProfiling});
  changed.push_back(0);
  cl_command_queue queue = next.clCreateCommandQueueWithProperties(context, device, changed.data(), error);
  if (queue != nullptr) Guarded([&] { Remember(queue, hides, own); });
  return queue;
}

cl_int GetQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t room, void* value,
                    size_t* size) {
  const auto known = Queues().Find(queue);
  const bool hides = known && known->hides_profiling;
  if (hides && name == CL_QUEUE_PROPERTIES_ARRAY &&
      next.clGetCommandQueueInfo(queue, name, 0, nullptr, size) == CL_SUCCESS) {
    return Answer(known->own_properties.data(), known->own_properties.size() * sizeof(cl_queue_properties),
                  room, value, size);
  }
  const cl_int status = next.clGetCommandQueueInfo(queue, name, room, value, size);
  if (hides && name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && value != nullptr)
    *static_cast<cl_command_queue_properties*>(value) &= ~kProfiling;
  return status;
}

cl_int GetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void* value, size_t* size) {
  const auto known =
      Queues().Find(Info<cl_command_queue>(next.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE));
  return known && known->hides_profiling ? CL_PROFILING_INFO_NOT_AVAILABLE
                                         : next.clGetEventProfilingInfo(event, name, room, value, size);
}

}  // namespace

std::shared_ptr<Queue> FindQueue(cl_command_queue queue) {
  auto known = Queues().Find(queue);
  return known || queue == nullptr ? known : Remember(queue, false, {});  // An extension made it.
}

std::vector<Label> QueueLabels(const Queue& queue) {
  return {{"device", InfoText(next.clGetDeviceInfo, queue.device, CL_DEVICE_NAME)},
          {"queue", std::to_string(queue.serial)}};
}

void HookQueues(cl_icd_dispatch& layer) {
  layer.clCreateCommandQueue = CreateQueue;
  layer.clCreateCommandQueueWithProperties = CreateQueueWithProperties;
  layer.clGetCommandQueueInfo = GetQueueInfo;
  layer.clGetEventProfilingInfo = GetEventProfilingInfo;
}

}  // namespace xprof
