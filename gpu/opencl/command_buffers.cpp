// Traces cl_khr_command_buffer. A buffer has one event for all its commands. So each run is timed as a whole,
// and each of its kernels and transfers is counted, without a time of its own.
#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "gpu/common/handle_table.h"
#include "gpu/common/opencl_calls.h"
#include "gpu/common/opencl_info.h"
#include "gpu/opencl/extensions.h"
#include "gpu/opencl/kernels.h"
#include "gpu/opencl/layer.h"

namespace xprof::tracer {
namespace {

struct BufferedCommand {
  SiteKey key;
  SiteRequest description;  // Its kernel and its labels.
  uint64_t bytes = 0;
};

// It has no lock. OpenCL lets only one thread record, and none once the buffer can run.
struct CommandBuffer {
  cl_command_queue queue = nullptr;  // The first of those that it was made for.
  // Since version 0.9.5 of the extension, each transfer has a list of properties as its third argument.
  bool has_transfer_properties = false;
  std::vector<BufferedCommand> commands;
};

HandleTable<CommandBuffer>& KnownBuffers() { return PerProcess<HandleTable<CommandBuffer>>(); }

bool HasTransferProperties(cl_device_id device) {
  const auto extensions =
      QueryList<cl_name_version>(next_layer.clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS_WITH_VERSION);
  return std::any_of(extensions.begin(), extensions.end(), [](const cl_name_version& extension) {
    return std::strcmp(extension.name, "cl_khr_command_buffer") == 0 &&
           extension.version >= CL_MAKE_VERSION(0, 9, 5);
  });
}

intptr_t CreateCommandBuffer(ExtensionCall& call) {
  const intptr_t handle = call.Forward();
  if (handle == 0) return handle;

  RunIfTracing([&] {
    CommandBuffer buffer;
    buffer.queue = *ArgumentAt<const cl_command_queue*>(call, 1);
    const auto queue = FindQueue(buffer.queue);
    buffer.has_transfer_properties = queue != nullptr && HasTransferProperties(queue->device);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the word is the handle.
    KnownBuffers().Set(reinterpret_cast<void*>(handle), std::move(buffer));
  });
  return handle;
}

// Makes a call whose first argument is the buffer. If it succeeds, `change` gets what we know of the buffer.
template <typename Change>
intptr_t ChangeBuffer(ExtensionCall& call, Change change) {
  const auto status = static_cast<cl_int>(call.Forward());
  if (status != CL_SUCCESS) return status;

  RunIfTracing([&] {
    const auto buffer = KnownBuffers().Find(ArgumentAt<void*>(call, 0));
    if (buffer != nullptr) change(*buffer);
  });
  return status;
}

intptr_t RecordKernel(ExtensionCall& call) {
  enum Position : uint8_t {
    kBuffer,
    kQueue,
    kProperties,
    kKernel,
    kAxisCount,
    kOffset,
    kGlobalSize,
    kLocalSize
  };
  const KernelLaunch launch{
      call.name, ArgumentAt<cl_kernel>(call, kKernel), ArgumentAt<cl_uint>(call, kAxisCount),
      ArgumentAt<const size_t*>(call, kGlobalSize), ArgumentAt<const size_t*>(call, kLocalSize)};

  return ChangeBuffer(call, [&](CommandBuffer& buffer) {
    const auto kernel = FindKernel(launch.kernel);
    const auto queue = FindQueue(buffer.queue);
    if (kernel == nullptr || queue == nullptr || !HasValidAxes(launch)) return;

    BufferedCommand& command = buffer.commands.emplace_back();
    command.key = KeyOfLaunch(launch, *kernel);
    DescribeLaunchOn(queue->device, launch, *kernel, command.description);
  });
}

struct BufferedTransfer {
  const char* name;
  int size;  // The position of that argument, where there are no properties.
};

constexpr BufferedTransfer kBufferedTransfers[] = {
    {"clCommandCopyBufferKHR", 6},
    {"clCommandFillBufferKHR", 6},
    {"clCommandSVMMemcpyKHR", 4},
    {"clCommandSVMMemFillKHR", 5},
    {"clCommandCopyBufferRectKHR", kNoArgument},
    {"clCommandCopyBufferToImageKHR", kNoArgument},
    {"clCommandCopyImageKHR", kNoArgument},
    {"clCommandCopyImageToBufferKHR", kNoArgument},
    {"clCommandFillImageKHR", kNoArgument},
};

intptr_t RecordTransfer(ExtensionCall& call) {
  const auto& transfer = *static_cast<const BufferedTransfer*>(call.data);
  return ChangeBuffer(call, [&](CommandBuffer& buffer) {
    BufferedCommand& command = buffer.commands.emplace_back();
    command.key.call = transfer.name;
    DescribeTransfer(command.description);
    if (transfer.size == kNoArgument) return;
    command.bytes = ArgumentAt<size_t>(call, transfer.size + (buffer.has_transfer_properties ? 1 : 0));
  });
}

// The call's arguments differ between the versions of its extension, and it may change any kernel's sizes.
intptr_t UpdateCommands(ExtensionCall& call) {
  return ChangeBuffer(call, [](CommandBuffer& buffer) {
    for (BufferedCommand& command : buffer.commands) {
      command.key.global_size = {};
      command.key.local_size = {};
      MarkWorkSizesAsVarious(command.description);
    }
  });
}

// The commands get the stack of the call that runs them.
void CountCommandsOf(const CommandBuffer& buffer, const OpenClQueue& queue) {
  for (const BufferedCommand& command : buffer.commands) {
    TraceEvent event = BeginEventOn(queue, command.key, [&](SiteRequest& site) {
      site.kernel = command.description.kernel;
      site.labels = command.description.labels;
      site.labels.push_back({label::kUntimed, untimed::kInBatch});
    });
    event.bytes = command.bytes;
    event.call_start_ns = NowNs();
    event.device_start_ns = event.call_start_ns;
    Publish(event);
  }
}

intptr_t EnqueueCommandBuffer(ExtensionCall& call) {
  enum Position : uint8_t { kQueueCount, kQueues, kBuffer, kWaitCount, kWaits, kEvent };
  std::shared_ptr<CommandBuffer> buffer;
  RunIfTracing([&] { buffer = KnownBuffers().Find(ArgumentAt<void*>(call, kBuffer)); });
  if (buffer == nullptr) return ForwardUntraced(call);

  const auto* queues = ArgumentAt<const cl_command_queue*>(call, kQueues);
  const bool has_other_queues = queues != nullptr && ArgumentAt<cl_uint>(call, kQueueCount) > 0;
  cl_command_queue handle_of_queue = has_other_queues ? queues[0] : buffer->queue;
  TracedEnqueue enqueue(handle_of_queue, ArgumentAt<cl_event*>(call, kEvent));
  RunIfTracing([&] {
    if (enqueue.queue() == nullptr) return;
    SiteKey key;
    key.call = call.name;
    enqueue.Describe(key, /*bytes=*/0, DescribeBatch);
  });

  const cl_int status = ForwardEnqueue(call, kEvent, enqueue);
  RunIfTracing([&] {
    const auto queue = FindQueue(handle_of_queue);
    if (status == CL_SUCCESS && queue != nullptr) CountCommandsOf(*buffer, *queue);
  });
  return status;
}

}  // namespace

void* WrapCommandBufferFunction(const char* name, void* function) {
  const std::pair<const char*, ExtensionHandler> handlers[] = {
      {"clCreateCommandBufferKHR", CreateCommandBuffer},
      {"clCommandNDRangeKernelKHR", RecordKernel},
      {"clUpdateMutableCommandsKHR", UpdateCommands},
      {"clEnqueueCommandBufferKHR", EnqueueCommandBuffer}};
  for (const auto& [known_name, handler] : handlers) {
    if (std::strcmp(name, known_name) == 0) return WrapExtension(name, function, handler);
  }
  for (const BufferedTransfer& transfer : kBufferedTransfers) {
    if (std::strcmp(name, transfer.name) == 0)
      return WrapExtension(name, function, RecordTransfer, &transfer);
  }
  return nullptr;
}

}  // namespace xprof::tracer
